/* Applies each call of one seed to a real database too, and compares the answers and the state that results.
 */
#pragma once

#include "link.h"
#include "world.h"

/* The two sides' ids for one parked group. */
struct group_ids {
    int64_t model;
    int64_t real;
};

/* A step store and a chore store each draw a token, which is how the database tells processes apart. */
struct caller {
    int64_t token; /* the model's, or its witness */
    struct step_store *steps;
    struct chore_store *chores;
};

/* A round store remembers only the bounds of its plan, so drains with the same bounds can share one. */
struct drainer {
    struct job job;
    struct round_store *rounds;
};

struct replay {
    const char *url;
    struct link link;
    PGconn *lockers[GROUPS_MAX]; /* for people's open transactions; each is opened when it is first needed */

    /* Of the seed under way. */
    struct world *world; /* NULL before its first call */
    int32_t route_id;
    char route[32];
    int64_t now_ms; /* what the database's clock was last set to */
    ARRAY_OF(struct group_ids) group_ids;
    ARRAY_OF(struct caller) callers;
    ARRAY_OF(struct drainer) drainers;

    /* Of the call under way. */
    const struct applied *applied;
    struct round_answer round; /* the model's, with its marks */
    struct buffer model;       /* each side's answer, as lines in no order */
    struct buffer real;
};

/* replay.c */

/* The text of an action is also the name of its function. */
extern const char *const APPLIED_TEXTS[APPLIED_KIND_COUNT];

void replay_init(struct replay *replay, const char *url);
void replay_deinit(struct replay *replay);
/* Returns whether the two sides agree. If not, it has printed the lines that differ. */
bool replay_call(struct replay *replay, struct world *world, const struct applied *applied);
void replay_end_seed(struct replay *replay);

/* calls.c: each has the engine's stores make a call, and appends the answers to `model` and `real`. */

void replay_step(struct replay *replay, const struct applied *applied);
/* Also for a reading of marks. */
void replay_round(struct replay *replay, const struct applied *applied);
void replay_plan(struct replay *replay, const struct applied *applied);
void replay_report(struct replay *replay, const struct report_call *call);
void replay_count_parked(struct replay *replay, const struct applied *applied);
void replay_free_stores(struct replay *replay);

/* actions.c: likewise, for all that a person does. */
void replay_action(struct replay *replay, const struct applied *applied);

/* state.c: the model's side of replay.state in setup.sql. */
void replay_append_state(struct buffer *out, struct world *world);

/* names.c. The simulator's hashes and identities are readable stand-ins, but SQL hashes a group's key itself
 * and takes an identity's first bytes for the whole. These give the real side's values. */

struct bytes real_group_key(const struct world *world, int number);
/* As the views and functions spell it. */
const char *real_group_spelling(const struct world *world, int number);
struct digest real_group_hash(const struct world *world, int number);
struct identity real_identity(const struct identity *identity);
/* Frees `simulated`. Release the result with free(). */
struct message *real_message_take(const struct world *world, struct message *simulated);
/* As SQL's encode() writes it. The text lasts to the end of the run. */
const char *hex_of(struct world *world, const uint8_t *data, size_t size);
