/* Applies each call of one seed to a real database too, and compares the answers and the state that results.
 */
#pragma once

#include "stores.h"
#include "world.h"

/* The two sides' ids for one parked group. */
struct group_ids {
    int64_t model;
    int64_t real;
};

struct replay {
    const char *url;
    PGconn *connection;
    PGconn *lockers[GROUPS_MAX]; /* for people's open transactions; each is opened when it is first needed */

    /* Of the seed under way. */
    struct stores *stores; /* NULL before its first call */
    int32_t route_id;
    char route[32];
    int64_t now_ms; /* what the database's clock was last set to */
    ARRAY_OF(struct group_ids) group_ids;
    struct buffer model; /* the text of each side, for the call under way */
    struct buffer real;
};

/* replay.c */

void replay_init(struct replay *replay, const char *url);
void replay_deinit(struct replay *replay);
/* Returns whether the two sides agree. If not, it has printed the lines that differ. */
bool replay_call(struct replay *replay, struct world *world, const struct applied *applied);
void replay_end_seed(struct replay *replay);

/* calls.c: each appends the two sides' answers to `model` and `real`. */

void replay_step(struct replay *replay, struct world *world, const struct applied *applied);
/* Also for a reading of marks. */
void replay_round(struct replay *replay, struct world *world, const struct applied *applied);
void replay_plan(struct replay *replay, const struct applied *applied);

/* actions.c: likewise, for all that a person does. */
void replay_action(struct replay *replay, struct world *world, const struct applied *applied);

/* state.c: the model's side of replay.state in setup.sql. */
void replay_append_state(struct buffer *out, const struct world *world);

/* names.c. The simulator's hashes and identities are readable stand-ins, but SQL hashes a group's key itself
 * and takes an identity's first bytes for the whole. These give the real side's values. */

struct bytes real_group_key(const struct world *world, int number);
/* As the views and functions spell it. */
const char *real_group_spelling(const struct world *world, int number);
struct digest real_group_hash(const struct world *world, int number);
struct identity real_identity(const struct identity *identity);
/* Release the result with free(). */
struct message *real_message_take(const struct world *world, struct message *simulated);
