#include "core/flow_control.h"

#include "base/numbers.h"

#include <math.h>

enum {
    QUOTA_HORIZON_MS = 500,
    CLEARANCE_MS = 750,
};

/* The bucket has room for one request, plus the tokens that a timer which is 20 ms late would otherwise
 * lose. */
static double tokens_max(const struct flow_control *flow)
{
    return 1 + flow->policy->sends_per_second / 50;
}

/* Tokens are summed in floating point, so a whole one can come out a hair short. */
static double tokens_lacking(const struct flow_control *flow)
{
    return 1 - 1e-9 - flow->tokens;
}

static bool is_rate_limited(const struct flow_control *flow)
{
    return flow->policy->sends_per_second > 0;
}

static bool is_paced(const struct flow_control *flow)
{
    return flow->pace.rate > 0 || flow->now_ms < flow->pace.quiet_until_ms;
}

static int32_t pass_count(const struct flow_control *flow)
{
    return scope_passes(&flow->scope, flow->pace.batch_size, flow->now_ms);
}

void flow_init(struct flow_control *flow, const struct policy *policy, bool has_breaker, int64_t now_ms)
{
    *flow = (struct flow_control){
        .policy = policy,
        .has_breaker = has_breaker,
        .tokens = 1,
        .now_ms = now_ms,
        .suspension_seen_ms = INT64_MIN,
        .counted = policy->limits.parked_messages == 0 && policy->limits.parked_bytes == 0,
        .delivered_start_ms = INT64_MIN,
    };
    breaker_init(&flow->breaker, policy);
    strain_init(&flow->strain, policy, now_ms);
    pace_init(&flow->pace, 1, now_ms);
    scope_init(&flow->scope, now_ms);
}

void flow_set_batch_size(struct flow_control *flow, int32_t batch_size)
{
    pace_init(&flow->pace, batch_size, flow->now_ms);
}

void flow_tick(struct flow_control *flow, int64_t now_ms)
{
    double earned = flow->policy->sends_per_second * (double)(now_ms - flow->now_ms) / 1000;
    flow->tokens = fmin(flow->tokens + earned, tokens_max(flow));
    strain_tick(&flow->strain, now_ms - flow->now_ms);
    breaker_tick(&flow->breaker, now_ms);
    flow->now_ms = now_ms;
}

int64_t flow_next_wake_ms(const struct flow_control *flow)
{
    int64_t wake_ms = flow->breaker.open ? flow->breaker.next_probe_ms : NEVER_MS;
    if (flow->breaker.skimming_until_ms > flow->now_ms)
        wake_ms = min_i64(wake_ms, flow->breaker.skimming_until_ms);
    wake_ms = min_i64(wake_ms, strain_next_wake_ms(&flow->strain, flow->now_ms));
    wake_ms = min_i64(wake_ms, pace_next_wake_ms(&flow->pace, QUOTA_HORIZON_MS, flow->now_ms));
    if (is_paced(flow))
        wake_ms = min_i64(wake_ms, scope_next_wake_ms(&flow->scope, flow->now_ms));
    if (is_rate_limited(flow) && tokens_lacking(flow) > 0) {
        double wait_ms = ceil(tokens_lacking(flow) * 1000 / flow->policy->sends_per_second);
        wake_ms = min_i64(wake_ms, flow->now_ms + (int64_t)wait_ms);
    }
    return wake_ms;
}

void flow_set_suspension(struct flow_control *flow, enum suspension suspension, int64_t seen_ms)
{
    if (seen_ms < flow->suspension_seen_ms)
        return;
    flow->suspension = suspension;
    flow->suspension_seen_ms = seen_ms;
}

void flow_set_table_size(struct flow_control *flow, int64_t parked_messages, int64_t parked_bytes)
{
    flow->counted = true;
    flow->parked_messages = parked_messages;
    flow->parked_bytes = parked_bytes;
}

void flow_count_parked(struct flow_control *flow, int64_t messages, int64_t bytes)
{
    flow->parked_messages += messages;
    flow->parked_bytes += bytes;
}

bool flow_is_full(const struct flow_control *flow, int64_t more_messages, int64_t more_bytes)
{
    const struct limits *limits = &flow->policy->limits;
    return (limits->parked_messages > 0 &&
            flow->parked_messages + more_messages >= limits->parked_messages) ||
           (limits->parked_bytes > 0 && flow->parked_bytes + more_bytes >= limits->parked_bytes);
}

bool flow_admits(const struct flow_control *flow)
{
    return flow->suspension == SUSPENSION_NONE && flow->counted && !flow_is_full(flow, 0, 0) &&
           (!flow->breaker.open || breaker_search_left(&flow->breaker) > 0);
}

static bool has_room(const struct flow_control *flow)
{
    return flow->suspension == SUSPENSION_NONE && flow->in_flight < flow->policy->concurrency &&
           (!is_rate_limited(flow) || tokens_lacking(flow) <= 0);
}

bool flow_has_slot(const struct flow_control *flow)
{
    return has_room(flow) && pace_allows(&flow->pace, flow->now_ms);
}

bool flow_has_pass(const struct flow_control *flow)
{
    return has_room(flow) && pass_count(flow) > 0;
}

bool flow_pace_has_slot(const struct flow_control *flow)
{
    return pace_allows(&flow->pace, flow->now_ms);
}

bool flow_may_pass(const struct flow_control *flow, const struct digest *group_hash, struct tally tally,
                   bool is_fresh)
{
    return is_paced(flow) && pass_count(flow) > 0 &&
           scope_is_promising(&flow->standings, group_hash, tally, is_fresh, flow->now_ms);
}

int32_t flow_paced_quota(const struct flow_control *flow)
{
    return pace_quota(&flow->pace, QUOTA_HORIZON_MS, flow->now_ms);
}

int32_t flow_drain_quota(const struct flow_control *flow)
{
    if (flow->suspension != SUSPENSION_NONE)
        return 0;
    double quota = (double)flow_paced_quota(flow) + (flow->policy->table_only ? pass_count(flow) : 0);
    if (flow->breaker.open)
        quota = fmin(quota, flow->breaker.parked_probe + breaker_probes(&flow->breaker, true));
    if (is_rate_limited(flow))
        quota = fmin(quota, flow->tokens + flow->policy->sends_per_second * QUOTA_HORIZON_MS / 1000);
    return (int32_t)fmin(quota, INT32_MAX);
}

enum standing flow_standing(const struct flow_control *flow, const struct digest *group_hash)
{
    return standings_get(&flow->standings, group_hash);
}

bool flow_is_troubled(const struct flow_control *flow)
{
    return breaker_sees_failures(&flow->breaker) ||
           (flow->has_breaker && flow->now_ms < flow->strain.live.strained_until_ms);
}

bool flow_drain_is_troubled(const struct flow_control *flow)
{
    return flow_is_troubled(flow) ||
           (flow->has_breaker && flow->now_ms < flow->strain.parked.strained_until_ms);
}

bool flow_allows_in_trouble(const struct flow_control *flow, const struct digest *group_hash, bool is_fresh)
{
    is_fresh = is_fresh && flow->now_ms >= flow->breaker.skimming_until_ms;
    bool was_accepted = flow_standing(flow, group_hash) == STANDING_ACCEPTED;
    return (!flow->breaker.open || breaker_allows_probe(&flow->breaker, was_accepted, is_fresh)) &&
           (was_accepted || strain_free_slots(&flow->strain, flow->in_flight) > 0 ||
            strain_tokens(&flow->strain, is_fresh) > 0);
}

bool flow_is_searching(const struct flow_control *flow)
{
    return flow_is_troubled(flow) || (is_paced(flow) && flow_doubts_limit(flow));
}

int64_t flow_search_left(const struct flow_control *flow)
{
    return flow_is_troubled(flow) ? breaker_search_left(&flow->breaker)
                                  : SCOPE_SEARCH_MESSAGES - flow->scope.searched_messages;
}

bool flow_doubts_limit(const struct flow_control *flow)
{
    return scope_is_in_doubt(&flow->scope, flow->now_ms) || pace_is_futile(&flow->pace, flow->now_ms);
}

bool flow_is_throttled(const struct flow_control *flow)
{
    return pace_is_throttled(&flow->pace, flow->now_ms) && !scope_spares_clean(&flow->scope, flow->now_ms);
}

void flow_send_started(struct flow_control *flow, struct send *send)
{
    send->started_ms = flow->now_ms;
    send->deadline_ms = flow->now_ms + flow->policy->send_timeout_ms;
    if (send->claim != NULL ? flow_drain_is_troubled(flow) : flow_is_troubled(flow)) {
        bool was_accepted = flow_standing(flow, &send->message->group_hash) == STANDING_ACCEPTED;
        send->has_token = !was_accepted && strain_free_slots(&flow->strain, flow->in_flight) == 0 &&
                          strain_take_token(&flow->strain);
        breaker_send_started(&flow->breaker, send, was_accepted);
    }
    send->has_pass = !pace_allows(&flow->pace, flow->now_ms);
    flow->scope.passing += send->has_pass;
    if (!send->has_pass)
        pace_send_started(&flow->pace, send, flow->now_ms);
    if (flow->in_flight == 0)
        flow->silent_since_ms = flow->now_ms;
    flow->in_flight++;
    if (is_rate_limited(flow))
        flow->tokens -= 1;
}

void flow_send_ended(struct flow_control *flow, const struct send *send, const struct outcome *outcome)
{
    const struct digest *group_hash = &send->message->group_hash;
    int64_t now_ms = flow->now_ms;
    flow->in_flight--;
    flow->silent_since_ms = now_ms;
    if (outcome->class == OUTCOME_SUCCESS)
        flow->delivered_start_ms = max_i64(flow->delivered_start_ms, send->started_ms);
    if (flow->has_breaker)
        breaker_send_ended(&flow->breaker, send, outcome,
                           flow_standing(flow, group_hash) == STANDING_ACCEPTED, now_ms);
    strain_send_ended(&flow->strain, send, outcome->class, now_ms);
    scope_send_ended(&flow->scope, send, outcome, &flow->standings, pace_is_futile(&flow->pace, now_ms),
                     now_ms);
    if (scope_is_groups(&flow->scope))
        pace_init(&flow->pace, flow->pace.batch_size_max, now_ms);
    else if (outcome->class != OUTCOME_THROTTLED || !(send->has_pass || scope_leans_to_groups(&flow->scope)))
        pace_send_ended(&flow->pace, send, outcome, &flow->standings, now_ms);
    if (!is_paced(flow))
        scope_pace_ended(&flow->scope);
    answers_note(&flow->answers, send, outcome);
    standings_note(&flow->standings, group_hash, outcome->class, now_ms);
}

int64_t flow_clearance_ms(int64_t round_trip_ms, int64_t previous_round_trip_ms)
{
    return max_i64(CLEARANCE_MS, 3 * min_i64(round_trip_ms, previous_round_trip_ms));
}

int64_t flow_lease_use_ms(const struct flow_control *flow)
{
    return flow->policy->lease_ms * 9 / 10;
}

int64_t flow_fence_ms(const struct flow_control *flow)
{
    return flow->policy->lease_ms + flow->policy->send_timeout_ms;
}
