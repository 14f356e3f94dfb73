/* Models the error table of one route. Each function mirrors the one in sql/ that its comment names, and is
 * one transaction. A null instant is NEVER_MS, a null token 0. */
#pragma once

#include "core/incident.h"
#include "core/round.h"
#include "event.h"
#include "scenario.h"

enum {
    DRAINS_MAX = 128,
    PLANNED_MAX = GROUPS_MAX + MESSAGES_MAX,
    WITNESSES_MAX = 64,
    REPORT_VALID_MS = 5000,
    NO_PARTITION = -1, /* a queue's */
    ANY_PARTITION = -2 /* it differs from every message's */
};

enum stage {
    STAGE_IN_LINE,
    STAGE_UNREAD,
    STAGE_WAITING,
    STAGE_ASIDE
};

struct row {
    struct row *next; /* by id */
    enum stage stage;
    bool was_read;
    bool is_fixed_unread; /* fixed_at is set */
    bool has_tie;
    bool is_moved;
    bool is_spread_released; /* received_at is not after the group's spread_released_at */
    int32_t partition;
    int64_t id;
    int64_t position;
    int64_t received_at_ms;
    struct identity identity;
    int size;
    const struct failure *failure; /* the last one, or NULL; it lasts to the end of the run */
    int64_t failed_at_ms;
    bool released;         /* failed_at is not after the group's released_at */
    int64_t lent_until_ms; /* 0: not lent */
    int64_t lent_token;
    int64_t lent_step;
};

enum group_state {
    GROUP_READY,
    GROUP_RETRYING,
    GROUP_BLOCKED,
    GROUP_HELD,
    GROUP_WAITING
};

struct group {
    int64_t id; /* 0: not parked; otherwise the group's number is id % GROUPS_MAX */
    struct row *rows;
    int64_t last_position;
    int64_t delivered_position;
    int64_t claim;
    int64_t marked_id;
    int64_t doubt_until_ms; /* 0: none */
    enum group_state state;
    int64_t due_at_ms;
    int64_t waits_behind;         /* a message's id, or 0 */
    int64_t head_at_ms;           /* when its first message was received, as the engine last saw it */
    int64_t removal_head_at_ms;   /* likewise, as the last removal left it */
    bool is_head_spread_released; /* the later of those two is not after spread_released_at */
    int64_t spread_serial;        /* spread_at and spread_released_at, as numbers from world_serial */
    int64_t spread_released_serial;
    bool shows_error;  /* its state has a last error, */
    bool shows_spread; /* and that is the one about a spread group */
    bool by_policy;
    bool unarranged;
    bool locked; /* its state, by a person's open transaction */
};

struct doubt {
    struct doubt *next;
    bool is_known; /* which message was tried */
    struct identity identity;
    int64_t ends_at_ms;
};

/* All the pieces of one process. */
struct clearances {
    struct clearances *next;
    int64_t token;
    int64_t step;
    int64_t doubt_until_ms;
    const struct step_clearance *entries;
    size_t count;
};

struct receipt {
    struct receipt *next;
    int64_t epoch;
    int64_t step;
    struct bytes digests;
};

struct former_owner {
    struct former_owner *next;
    int64_t token;
    int64_t step;
};

struct lease {
    int64_t token;
    int64_t epoch;
    int64_t step;
    int64_t free_at_ms;
    struct bytes checkpoint;
    struct bytes checkpoint_before; /* the last step; for a planted fault */
    struct receipt *receipts;
    struct former_owner *former_owners;
    int resets;
    bool halted;
};

struct planned {
    int64_t group_id;
    int64_t head_at_ms;
};

struct drain_row {
    int64_t token;
    int64_t round;
    int64_t free_at_ms;
    int64_t marked_ids[GROUPS_MAX]; /* message id * GROUPS_MAX + the group's number */
    int marked_count;
    struct planned plan[PLANNED_MAX]; /* in no order */
    int planned_count;
};

struct witnesses {
    struct witness {
        int64_t token;
        int64_t expires_at_ms;
    } items[WITNESSES_MAX];
    int count;
};

struct database {
    struct lease streams[STREAMS_MAX];
    struct group groups[GROUPS_MAX];
    struct drain_row *drains[DRAINS_MAX];
    int drain_count;
    int64_t held_at_ms[GROUPS_MAX];
    struct doubt *doubts[GROUPS_MAX];
    struct clearances *clearances;
    struct row *inbox;              /* by place */
    int64_t wake_ups[MESSAGES_MAX]; /* the ids of keyless messages that have gone */
    int wake_up_count;
    struct witnesses processes;
    struct witnesses awaited;
    int64_t awaited_since_ms;
    bool is_new_lineage;
    bool lacks_kept_commit;    /* _missed_commits would find one */
    bool has_rewind_on_record; /* the last one */
    bool is_halted;
    int64_t paused_at_ms;
    int resets;
    int64_t last_delivered_at_ms;
    int64_t last_message_id;
    int next_numbers[GROUPS_MAX]; /* one more than the mark */
    bool sighted[MESSAGES_MAX];

    int64_t down_until_ms;
    int64_t slow_until_ms;
};

/* database.c: what the functions share, and the chores. */

void database_init(struct database *database);
bool database_is_empty(const struct database *database);
enum suspension database_suspension(const struct database *database);
struct group *database_group(struct database *database, int64_t id);
struct row *database_head(const struct group *group);
struct row *database_row(const struct group *group, int64_t id);
/* Key and body together, which is what the limits measure. */
int database_stored_size(const struct world *world, const struct row *row);
void database_delete_row(struct group *group, const struct row *row);
struct drain_row *database_drain(const struct database *database, int64_t token);
struct drain_row *database_add_drain(struct world *world, int64_t token);
void database_delete_drain(struct database *database, int64_t token);
/* The group's entry in the drain's plan, or NULL. */
struct planned *database_planned(struct drain_row *drain, int64_t group_id);
/* Does nothing if the group is in the plan already. */
void database_add_planned(struct drain_row *drain, int64_t group_id, int64_t head_at_ms);
void database_delete_planned(struct drain_row *drain, int64_t group_id);
/* Makes the group's row, for messages that are being parked now. */
struct group *database_create_group(struct world *world, int number);
/* Sets the group's head_at. */
void database_note_head(struct group *group, const struct row *head);
/* Whether this is the group (no key). */
bool database_is_no_key(const struct world *world, const struct group *group);
/* Whether it waits for something other than its policy. */
bool database_has_obstacle(const struct group *group);
/* _record_outcomes */
void database_record(struct world *world, struct group *group, struct row *row,
                     const struct failure *failure);

struct report_call {
    int64_t witness;          /* it stands for the process */
    bool is_running;          /* false from `siding drain`, and at the end */
    int64_t delivered_ago_ms; /* -1 before the first delivery */
};

/* _report */
void database_report(struct world *world, struct report_call call);
/* _parked_totals */
void database_parked_totals(const struct world *world, int64_t *messages, int64_t *bytes);

/* database_step.c */

struct step_call {
    int64_t token;
    struct step step;
};

struct step_answer {
    struct stream_result streams[STREAMS_MAX];
    bool parked[GROUPS_MAX];
    bool spread[GROUPS_MAX];
    enum suspension suspension;
    int64_t next_due_ms; /* NEVER_MS: no group that is due was created */
};

/* _step, then _checkpoints */
void database_step(struct world *world, const struct step_call *call, struct step_answer *answer);

/* database_doubts.c. A NULL identity matches no message. */

/* _note_doubts, for one. */
void database_note_doubt(struct world *world, int number, const struct identity *identity,
                         int64_t ends_at_ms);
void database_forget_doubt(struct database *database, int number, const struct identity *identity);
/* _doubt_ends_at, or 0. */
int64_t database_doubt_ends_ms(const struct world *world, int number, const struct identity *identity);
/* _doubt_claims, for one group. */
void database_doubt_claim(struct world *world, const struct group *group);
/* _note_cleared */
void database_note_cleared(struct world *world, const struct step_call *call);
/* _doubt_cleared */
void database_doubt_cleared(struct world *world, int64_t token);

/* database_spread.c */

/* Whether a process with another token has cleared the group in another partition. */
bool database_is_cleared(const struct world *world, int number, int64_t except_token,
                         int32_t except_partition);
/* _look_up_spread, for one. */
bool database_look_up_spread(struct world *world, const struct step_call *call, int number);
/* _block_spread, for a message that has just been parked. */
void database_block_spread(struct world *world, const struct step_call *call, struct group *group,
                           const struct row *newest, bool is_known);
/* _is_spread */
bool database_is_spread(const struct group *group, const struct row *head);
void database_release_spread(struct world *world, struct group *group);

/* database_keyless.c. `job` is the `siding drain` whose plan grows by what becomes ready, or NULL. */

/* _keyless_before, or NULL. `is_moving` says whether that message is in the inbox. */
const struct row *database_keyless_before(const struct world *world, const struct group *group,
                                          const struct row *row, bool *is_moving);
/* The part of _look_up that is about the inbox and keyless messages. */
bool database_is_tied(const struct world *world, int number, const struct digest *key_hash);
/* _wake_followers_later */
void database_wake_later(struct database *database, const struct row *row);
/* _wake_followers */
void database_wake_followers(struct world *world, struct drain_row *job);
/* _move, out of (no key). */
void database_move(struct world *world, struct row *row);
/* _take_inbox */
void database_take_inbox(struct world *world, struct drain_row *job);

/* database_witnesses.c */

enum verification {
    VERIFIED_SOUND,
    VERIFIED_WAITING,
    VERIFIED_REWOUND
};

/* The part of _report that keeps _processes. */
void database_note_process(struct world *world, int64_t token, bool is_running);
/* _record_incident */
void database_record_incident(struct world *world, enum incident_kind kind);
/* _verify */
enum verification database_verify(struct world *world, int64_t token, bool has_lost);

/* database_round.c */

/* The bounds of a `siding drain`. */
struct job {
    bool planned;
    int64_t started_at_ms;
    int64_t through_id;
    bool include_blocked;
};

struct round_call {
    struct round round;
    struct job job;
};

struct round_answer {
    struct round_result result; /* without its marks */
    int marked;
    struct mark *marks; /* without their messages */
    struct row *rows;
};

/* _round */
void database_round(struct world *world, const struct round_call *call, struct round_answer *answer);
/* _marked */
void database_marked(struct world *world, int64_t token, struct round_answer *answer);
/* The message of a mark, as the drain gets it. */
struct message *database_marked_message(const struct world *world, const struct mark *mark,
                                        const struct row *row);
/* _plan */
struct job database_plan(struct world *world, int64_t token, int64_t fence_ms, struct job job);

/* database_advance.c */

enum turn {
    TURN_GOES_ON,
    TURN_OVER,
    TURN_UNUSED /* it is over although nothing was sent, so the group keeps its place in the queue */
};

/* _advance, for one group whose state is locked. Adds what it marks to the drain's row. */
void database_advance(struct world *world, const struct round_call *call, struct drain_row *drain,
                      struct group *group, enum turn turn, int64_t *room_bytes);
/* _pass_on, for a group that has just delivered its marked message. Returns whether it has marked the next.
 */
bool database_pass_on(struct world *world, const struct round_call *call, struct drain_row *drain,
                      struct group *group, int64_t bytes_max, int64_t *room_bytes);

/* database_arrange.c */

/* _duplicates, for one message. */
bool database_is_duplicate(struct world *world, int number);
/* _record_readings, likewise. */
void database_record_reading(struct world *world, struct group *group, struct row *row);
/* _arrange, or _arrange_later if a person has the group locked. */
void database_arrange(struct world *world, struct group *group, bool for_drain);

/* database_actions.c. Each returns false where SQL would raise, or wait for a lock. */

bool database_hold(struct world *world, int number);
bool database_release(struct world *world, int number);
bool database_fix(struct world *world, int number, struct row *row);
void database_remove(struct world *world, struct group *group, const struct row *row);
bool database_skip(struct world *world, int number, const struct row *row);
void database_pause(struct world *world);
/* Whether a stream is halted until the route is reset. */
bool database_awaits_reset(const struct database *database);
bool database_resume(struct world *world);
void database_reset(struct world *world);
/* Starts or ends a transaction that has the group's state locked. */
void database_lock(struct world *world, int number, bool is_locked);
