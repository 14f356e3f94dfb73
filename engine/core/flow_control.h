/* Flow control decides whether a route may send and read in this process. It keeps the limit on concurrency,
 * the rate limit, any pause, how full the table is, and what the target's answers have shown.
 *
 * The subscriber and the drain share one, on the route's thread. It reads no clock: flow_tick gives it the
 * time. */
#pragma once

#include "core/answers.h"
#include "core/breaker.h"
#include "core/pace.h"
#include "core/scope.h"
#include "core/standings.h"
#include "core/strain.h"

/* What the database last said about the route. */
enum suspension {
    SUSPENSION_NONE,
    SUSPENSION_PAUSED,
    SUSPENSION_MAINTENANCE
};

enum {
    FRESH_MS = 3000 /* how long a message counts as a new arrival; _take_due has the same number */
};

struct flow_control {
    const struct policy *policy;
    bool has_breaker;
    struct breaker breaker;
    struct strain strain;
    struct pace pace;
    struct limit_scope scope;
    struct standings standings;
    struct answers answers; /* The caller zeroes them once it has reported them. */
    int32_t in_flight;
    int64_t silent_since_ms; /* since when requests have been open with none ending */
    double tokens;
    int64_t now_ms;
    enum suspension suspension;
    int64_t suspension_seen_ms;
    bool counted; /* the table has been measured */
    int64_t parked_messages;
    int64_t parked_bytes;
    int64_t delivered_start_ms; /* when the last accepted request began; INT64_MIN before the first */
};

void flow_init(struct flow_control *flow, const struct policy *policy, bool has_breaker, int64_t now_ms);

/* Says how many messages the target puts in one request. Call it before the first request. */
void flow_set_batch_size(struct flow_control *flow, int32_t batch_size);

/* Brings the rate limit and the breaker up to date. Call it before asking anything below. */
void flow_tick(struct flow_control *flow, int64_t now_ms);
/* Returns when the mere passing of time will next change one of the answers below. */
int64_t flow_next_wake_ms(const struct flow_control *flow);

/* `seen_ms` is when the question was sent, so that a slow answer cannot undo a newer one. */
void flow_set_suspension(struct flow_control *flow, enum suspension suspension, int64_t seen_ms);
void flow_set_table_size(struct flow_control *flow, int64_t parked_messages, int64_t parked_bytes);
void flow_count_parked(struct flow_control *flow, int64_t messages, int64_t bytes);

/* Whether the table would be at a limit with this much more in it. */
bool flow_is_full(const struct flow_control *flow, int64_t more_messages, int64_t more_bytes);
/* Whether the source should be read. */
bool flow_admits(const struct flow_control *flow);

/* Whether a request may start now. In trouble, flow_allows_in_trouble must agree too. */
bool flow_has_slot(const struct flow_control *flow);
/* Whether one may start although the pace has no slot, for a message that flow_may_pass. */
bool flow_has_pass(const struct flow_control *flow);
bool flow_pace_has_slot(const struct flow_control *flow);
/* Whether there is a pace, and a pass that this message may use. `is_fresh`: see FRESH_MS. */
bool flow_may_pass(const struct flow_control *flow, const struct digest *group_hash, struct tally tally,
                   bool is_fresh);
/* How many requests the drain could start within half a second, were there a slot for each. */
int32_t flow_drain_quota(const struct flow_control *flow);
/* How many of those the pace leaves to groups that have been throttled. */
int32_t flow_paced_quota(const struct flow_control *flow);
void flow_send_started(struct flow_control *flow, struct send *send);
void flow_send_ended(struct flow_control *flow, const struct send *send, const struct outcome *outcome);

/* A route is in trouble during a run of failures, or while failures waste its slots. It then matters which
 * group goes next. The first function answers for the lanes, and the second for the drain. */
bool flow_is_troubled(const struct flow_control *flow);
bool flow_drain_is_troubled(const struct flow_control *flow);
/* Whether a group that has not failed may have a free slot in trouble. `is_fresh`: see FRESH_MS. */
bool flow_allows_in_trouble(const struct flow_control *flow, const struct digest *group_hash, bool is_fresh);
enum standing flow_standing(const struct flow_control *flow, const struct digest *group_hash);

/* Whether the route looks for groups that the target accepts, behind ones that fail or are throttled. */
bool flow_is_searching(const struct flow_control *flow);
/* How many more messages it may park untried for that. */
int64_t flow_search_left(const struct flow_control *flow);

/* Whether the target throttles, and there are signs that its limit is on some groups only. */
bool flow_doubts_limit(const struct flow_control *flow);
/* Whether the route has slowed down because the target throttles it. */
bool flow_is_throttled(const struct flow_control *flow);

/* Returns how long after the question the database's permission to send stays valid. A hold must act within a
 * second, so it is shorter than that, unless the database was slower twice in a row. One slow answer does not
 * count, because the process may have been frozen. */
int64_t flow_clearance_ms(int64_t round_trip_ms, int64_t previous_round_trip_ms);
/* How long after the question a lease may be relied on. The rest is margin for clocks that run apart. */
int64_t flow_lease_use_ms(const struct flow_control *flow);
/* How long others must stay away after a renewal: the lease, and a request that began at its very end. */
int64_t flow_fence_ms(const struct flow_control *flow);
