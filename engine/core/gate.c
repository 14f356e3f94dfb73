#include "core/gate.h"

#include "base/numbers.h"

#include <math.h>

enum {
    QUOTA_HORIZON_MS = 500,
    CLEARANCE_MS = 750,
};

/* One request, and what a timer that is 20 ms late would otherwise lose. */
static double tokens_max(const struct gate *gate)
{
    return 1 + gate->policy->sends_per_second / 50;
}

/* Tokens are summed in floating point, so a whole one can come out a hair short. */
static double tokens_lacking(const struct gate *gate)
{
    return 1 - 1e-9 - gate->tokens;
}

static bool is_rate_limited(const struct gate *gate)
{
    return gate->policy->sends_per_second > 0;
}

void gate_init(struct gate *gate, const struct policy *policy, bool has_breaker, int64_t now_ms)
{
    *gate = (struct gate){
        .policy = policy,
        .has_breaker = has_breaker,
        .tokens = 1,
        .now_ms = now_ms,
        .closure_seen_ms = INT64_MIN,
        .counted = policy->limits.parked_messages == 0 && policy->limits.parked_bytes == 0,
        .delivered_start_ms = INT64_MIN,
    };
    breaker_init(&gate->breaker, policy);
    strain_init(&gate->strain, policy, now_ms);
    pace_init(&gate->pace, 1, now_ms);
}

void gate_set_batch_size(struct gate *gate, int32_t batch_size)
{
    pace_init(&gate->pace, batch_size, gate->now_ms);
}

void gate_tick(struct gate *gate, int64_t now_ms)
{
    double earned = gate->policy->sends_per_second * (double)(now_ms - gate->now_ms) / 1000;
    gate->tokens = fmin(gate->tokens + earned, tokens_max(gate));
    strain_tick(&gate->strain, now_ms - gate->now_ms);
    breaker_tick(&gate->breaker, now_ms);
    gate->now_ms = now_ms;
}

int64_t gate_next_wake_ms(const struct gate *gate)
{
    int64_t wake_ms = gate->breaker.open ? gate->breaker.next_probe_ms : NEVER_MS;
    if (gate->breaker.skimming_until_ms > gate->now_ms)
        wake_ms = min_i64(wake_ms, gate->breaker.skimming_until_ms);
    wake_ms = min_i64(wake_ms, strain_next_wake_ms(&gate->strain, gate->now_ms));
    wake_ms = min_i64(wake_ms, pace_next_wake_ms(&gate->pace, QUOTA_HORIZON_MS, gate->now_ms));
    if (is_rate_limited(gate) && tokens_lacking(gate) > 0) {
        double wait_ms = ceil(tokens_lacking(gate) * 1000 / gate->policy->sends_per_second);
        wake_ms = min_i64(wake_ms, gate->now_ms + (int64_t)wait_ms);
    }
    return wake_ms;
}

void gate_set_closure(struct gate *gate, enum closure closure, int64_t seen_ms)
{
    if (seen_ms < gate->closure_seen_ms)
        return;
    gate->closure = closure;
    gate->closure_seen_ms = seen_ms;
}

void gate_set_census(struct gate *gate, int64_t parked_messages, int64_t parked_bytes)
{
    gate->counted = true;
    gate->parked_messages = parked_messages;
    gate->parked_bytes = parked_bytes;
}

void gate_count_parked(struct gate *gate, int64_t messages, int64_t bytes)
{
    gate->parked_messages += messages;
    gate->parked_bytes += bytes;
}

bool gate_is_full(const struct gate *gate, int64_t more_messages, int64_t more_bytes)
{
    const struct limits *limits = &gate->policy->limits;
    return (limits->parked_messages > 0 &&
            gate->parked_messages + more_messages >= limits->parked_messages) ||
           (limits->parked_bytes > 0 && gate->parked_bytes + more_bytes >= limits->parked_bytes);
}

bool gate_admits(const struct gate *gate)
{
    return gate->closure == CLOSURE_NONE && gate->counted && !gate_is_full(gate, 0, 0) &&
           (!gate->breaker.open || breaker_search_left(&gate->breaker) > 0);
}

bool gate_has_slot(const struct gate *gate)
{
    return gate->closure == CLOSURE_NONE && gate->in_flight < gate->policy->concurrency &&
           (!is_rate_limited(gate) || tokens_lacking(gate) <= 0) && pace_allows(&gate->pace, gate->now_ms);
}

int32_t gate_drain_quota(const struct gate *gate)
{
    if (gate->closure != CLOSURE_NONE)
        return 0;
    double quota = pace_quota(&gate->pace, QUOTA_HORIZON_MS, gate->now_ms);
    if (gate->breaker.open)
        quota = fmin(quota, gate->breaker.parked_probe + breaker_probes(&gate->breaker, true));
    if (is_rate_limited(gate))
        quota = fmin(quota, gate->tokens + gate->policy->sends_per_second * QUOTA_HORIZON_MS / 1000);
    return (int32_t)quota;
}

enum standing gate_standing(const struct gate *gate, const struct digest *group_hash)
{
    return standings_get(&gate->standings, group_hash);
}

bool gate_is_troubled(const struct gate *gate)
{
    return breaker_sees_failures(&gate->breaker) ||
           (gate->has_breaker && gate->now_ms < gate->strain.live.strained_until_ms);
}

bool gate_drain_is_troubled(const struct gate *gate)
{
    return gate_is_troubled(gate) ||
           (gate->has_breaker && gate->now_ms < gate->strain.parked.strained_until_ms);
}

bool gate_allows_in_trouble(const struct gate *gate, const struct digest *group_hash, bool is_fresh)
{
    is_fresh = is_fresh && gate->now_ms >= gate->breaker.skimming_until_ms;
    bool was_accepted = gate_standing(gate, group_hash) == STANDING_ACCEPTED;
    return (!gate->breaker.open || breaker_allows_probe(&gate->breaker, was_accepted, is_fresh)) &&
           (was_accepted || strain_free_slots(&gate->strain, gate->in_flight) > 0 ||
            strain_tokens(&gate->strain, is_fresh) > 0);
}

bool gate_is_throttled(const struct gate *gate)
{
    return pace_is_throttled(&gate->pace, gate->now_ms);
}

void gate_send_started(struct gate *gate, struct send *send)
{
    send->started_ms = gate->now_ms;
    send->deadline_ms = gate->now_ms + gate->policy->send_timeout_ms;
    if (send->claim != NULL ? gate_drain_is_troubled(gate) : gate_is_troubled(gate)) {
        bool was_accepted = gate_standing(gate, &send->message->group_hash) == STANDING_ACCEPTED;
        send->has_token = !was_accepted && strain_free_slots(&gate->strain, gate->in_flight) == 0 &&
                          strain_take_token(&gate->strain);
        breaker_send_started(&gate->breaker, send, was_accepted);
    }
    pace_send_started(&gate->pace, send, gate->now_ms);
    if (gate->in_flight == 0)
        gate->silent_since_ms = gate->now_ms;
    gate->in_flight++;
    if (is_rate_limited(gate))
        gate->tokens -= 1;
}

void gate_send_ended(struct gate *gate, const struct send *send, const struct outcome *outcome)
{
    const struct digest *group_hash = &send->message->group_hash;
    int64_t now_ms = gate->now_ms;
    gate->in_flight--;
    gate->silent_since_ms = now_ms;
    if (outcome->class == OUTCOME_SUCCESS)
        gate->delivered_start_ms = max_i64(gate->delivered_start_ms, send->started_ms);
    if (gate->has_breaker)
        breaker_send_ended(&gate->breaker, send, outcome,
                           gate_standing(gate, group_hash) == STANDING_ACCEPTED, now_ms);
    strain_send_ended(&gate->strain, send, outcome->class, now_ms);
    pace_send_ended(&gate->pace, send, outcome, &gate->standings, now_ms);
    answers_note(&gate->answers, send, outcome);
    standings_note(&gate->standings, group_hash, outcome->class, now_ms);
}

int64_t gate_clearance_ms(int64_t round_trip_ms, int64_t previous_round_trip_ms)
{
    return max_i64(CLEARANCE_MS, 3 * min_i64(round_trip_ms, previous_round_trip_ms));
}

int64_t gate_lease_use_ms(const struct gate *gate)
{
    return gate->policy->lease_ms * 9 / 10;
}

int64_t gate_hold_ms(const struct gate *gate)
{
    return gate->policy->lease_ms + gate->policy->send_timeout_ms;
}
