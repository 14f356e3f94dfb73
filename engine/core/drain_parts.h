/* This is the state that the drain's files share, and nothing else includes it. The drain owns its claims,
 * each of which is in one of its lists. */
#pragma once

#include "base/list.h"
#include "base/numbers.h"
#include "core/drain.h"

enum {
    /* How long `siding drain` waits for a target that throttles one group, or all of them. It is long enough
     * for a quota that is renewed each minute. */
    THROTTLE_PATIENCE_MS = 90 * 1000
};

/* A group that this drain has claimed, with its marked message. */
struct claim {
    struct list link;
    struct mark mark;
    int64_t token;
    int64_t marked_ms;
    int64_t send_by_ms;
    int64_t rest_until_ms;
    bool is_fresh; /* It was taken as a new arrival, to pass the pace. */
    bool sent;
    bool was_slow;         /* its request took longer than a round */
    bool others_delivered; /* between its last failure and the start of this request */
    struct failure *failure;
    char *reading;
};

enum drain_phase {
    DRAIN_UNPLANNED,
    DRAIN_PLANNING,
    DRAIN_WORKING,
    DRAIN_ENDED
};

struct drain {
    struct flow_control *flow;
    enum drain_mode mode;
    enum drain_phase phase;
    bool stopping;

    struct list marked;   /* waiting for a slot, oldest first */
    struct list unread;   /* waiting for drain_next_unread; they are in `sending_count` already */
    struct list sending;  /* or being read */
    struct list resting;  /* throttled in `siding drain`, which tries them again; the soonest first */
    struct list finished; /* waiting for the next round */
    int32_t marked_count;
    int32_t sending_count;
    int32_t retrying_count; /* of those, the messages that have failed before */
    int32_t resting_count;
    int32_t failure_count; /* in close succession, */
    int64_t failed_ms;     /* up to then */
    int64_t buffered_bytes;
    int64_t time_slice;
    int32_t ended_turn_count; /* in that time slice */

    struct round round;
    bool round_open;
    bool is_for_passes;   /* the last round asked only for new arrivals, since the pace had no room */
    bool more_may_be_due; /* the last round may have left groups that could be taken now */
    int64_t next_round_ms;
    int64_t expected_ms;
    int64_t round_trip_ms;
    int64_t request_ms;  /* how long the last one took, */
    int64_t answered_ms; /* and when it ended */
    int64_t last_progress_ms;
};

static inline bool claim_has_failed(const struct claim *claim)
{
    return claim->mark.tally.attempts > 0;
}

/* drain_slots.c */
int32_t drain_slot_count(const struct drain *drain);
/* For the messages that the next round marks. */
int64_t drain_room_bytes(const struct drain *drain);
/* How many more messages are worth marking now. */
int32_t drain_room(const struct drain *drain);
/* Whether a round could take a further group. */
bool drain_may_take(const struct drain *drain);
/* Whether the pace has room for more than the messages that are marked. */
bool drain_has_paced_room(const struct drain *drain);
/* Sets the round's choice, and lowers what it wants to that. `pending` messages are marked, or about to be.
 */
void drain_choose(struct drain *drain, int32_t pending);
/* The marked claim that may be sent now, or NULL. */
struct claim *drain_next_claim(const struct drain *drain);
void drain_count_failure(struct drain *drain);

/* drain_sends.c */
/* Finishes the marked claims unsent: all of them, or those that may no longer be sent. */
void drain_give_up_marks(struct drain *drain, bool all);
void drain_end_rests(struct drain *drain);
