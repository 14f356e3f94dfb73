/* Checks the promises from what the target, the broker and the table see. It never looks inside the core. */
#pragma once

#include "database.h"
#include "event.h"

struct reading;

enum {
    NOT_ONLY_AN_OUTAGE = -1
};

struct fate {
    bool accepted;
    bool parked; /* at some time */
    bool skipped;
    bool has_twin;
    bool removed;    /* from the broker, or passed over by an offset reset: it need not arrive */
    bool replayable; /* a reset, or a redelivery without an id, may bring it back */
    bool is_lost;    /* a queue's message that was parked only in commits which a failover took back */
    int64_t parked_ms;
    uint64_t read_in;        /* the id of the offer under which it was last read from Kafka, */
    int64_t read_ms;         /* and when */
    int64_t open_until_ms;   /* its last request, at the target */
    int64_t applied_late_ms; /* the target applies a request then, which has ended without an answer */
    int outage;              /* the one outage behind all its failures; 0 before the first */
    int64_t seen_ms;         /* when judge_isolation first saw it waiting, or 0 */
    int64_t throttled_by;    /* the token of the process that last had it throttled, or 0, */
    int64_t retry_after_ms;  /* and until when that was asked to wait */
};

struct judge {
    struct fate fates[MESSAGES_MAX];
    int newest_sent[GROUPS_MAX][STREAMS_MAX];
    int64_t released_ms[GROUPS_MAX]; /* when a person last released the group, or 0 */
    bool is_rewind_untold;
    bool lacks_checkpoint[STREAMS_MAX]; /* a failover has lost the newest, and none was written since */
};

static inline bool fate_has_ended(const struct fate *fate)
{
    return fate->accepted || fate->skipped || fate->removed;
}

/* judge.c */

/* A process starts a request. */
void judge_dispatch(struct world *world, struct process *process, const struct send *send);
/* A request failed, in the numbered outage or for a reason of its own. */
void judge_failure(struct world *world, int number, int outage, const struct failure *failure);
/* A request was throttled. */
void judge_throttled(struct world *world, const struct process *process, int number, struct tally before,
                     const struct outcome *outcome, const struct failure *failure);
/* Call it often. In a quiet run, no message of a healthy group may wait for long. */
void judge_isolation(struct world *world);
/* The broker is told that the message is done. */
void judge_ack(struct world *world, int number);
void judge_park(struct world *world, int number);
/* The queue gives the message up. */
void judge_drop(struct world *world, int number);
/* The row is about to move to the history. */
void judge_skip(struct world *world, const struct group *group, const struct row *row);
void judge_memory(struct world *world, const struct process *process);
void judge_allow_replay(struct world *world, int stream);
/* The first message that has yet to reach its end, or -1. */
int judge_first_open(const struct world *world);

/* judge_order.c */

/* The request reaches the target, and is open there until `ends_ms`. */
void judge_request(struct world *world, int number, int64_t ends_ms);
/* It gets no answer, and the target applies it at that later time. */
void judge_late(struct world *world, int number, int64_t applied_ms);
/* A process reads the message from Kafka. */
void judge_read(struct world *world, int number, const struct reading *reading);
/* The process sends a message of a spread group from its lane. */
void judge_lane(struct world *world, const struct process *process, int number);
/* The table gives a drain a message of such a group to send. */
void judge_mark(struct world *world, const struct group *group, const struct row *marked);
/* The table takes the group for spread. */
void judge_spread(struct world *world, int group);

/* judge_rewinds.c */

/* The database is about to be replaced by `survivor`. `has_sign`: more than Kafka's offsets can show that. */
void judge_rewind(struct world *world, const struct database *survivor, bool has_sign);
/* People are told. Only that excuses sending again what Kafka's lost checkpoints had covered. */
void judge_incident(struct world *world, enum incident_kind kind);
/* A partition starts from its checkpoint, and the source reports a rewind or not. */
void judge_start(struct world *world, const struct reading *reading, bool is_reported);
/* The stream's last owner never released it. */
void judge_takeover(struct world *world, int stream);
/* A person resumes a halted route, and has entered by hand what the database lost. */
void judge_resume(struct world *world);
