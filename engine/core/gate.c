#include "core/gate.h"

#include "base/numbers.h"

#include <math.h>

enum {
    FIRST_PROBE_MS = 250,
    /* A queue brings a whole prefetch at once. Paying that off delays the next one by this many probes at
     * most. */
    FRESH_DEBT_PROBES_MAX = 12,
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
}

static void schedule_probe(struct gate *gate, int64_t interval_ms)
{
    gate->breaker.interval_ms = min_i64(interval_ms, gate->policy->probe_every_ms);
    gate->breaker.next_probe_ms = gate->now_ms + gate->breaker.interval_ms;
}

void gate_tick(struct gate *gate, int64_t now_ms)
{
    double earned = gate->policy->sends_per_second * (double)(now_ms - gate->now_ms) / 1000;
    gate->tokens = fmin(gate->tokens + earned, tokens_max(gate));
    gate->now_ms = now_ms;

    struct breaker *breaker = &gate->breaker;
    if (breaker->open && now_ms >= breaker->next_probe_ms) {
        breaker->parked_probe = true;
        breaker->fresh_probes = (int32_t)min_i64(breaker->fresh_probes, 0) + BREAKER_FRESH_PROBES;
        schedule_probe(gate, breaker->interval_ms * 2);
    }
}

int64_t gate_next_wake_ms(const struct gate *gate)
{
    int64_t wake_ms = gate->breaker.open ? gate->breaker.next_probe_ms : NEVER_MS;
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
           (!gate->breaker.open || gate->breaker.fresh_probes > 0);
}

bool gate_take_fresh_probe(struct gate *gate)
{
    bool available = gate->breaker.fresh_probes > 0;
    if (gate->breaker.fresh_probes > -BREAKER_FRESH_PROBES * (FRESH_DEBT_PROBES_MAX - 1))
        gate->breaker.fresh_probes--;
    return available;
}

bool gate_has_slot(const struct gate *gate)
{
    return gate->closure == CLOSURE_NONE && gate->in_flight < gate->policy->concurrency &&
           (!is_rate_limited(gate) || tokens_lacking(gate) <= 0);
}

int32_t gate_drain_quota(const struct gate *gate)
{
    if (gate->closure != CLOSURE_NONE)
        return 0;
    double quota = gate->breaker.open ? (double)gate->breaker.parked_probe : INT32_MAX;
    if (is_rate_limited(gate))
        quota = fmin(quota, gate->tokens + gate->policy->sends_per_second * QUOTA_HORIZON_MS / 1000);
    return (int32_t)quota;
}

void gate_send_started(struct gate *gate)
{
    gate->in_flight++;
    if (is_rate_limited(gate))
        gate->tokens -= 1;
}

void gate_send_ended(struct gate *gate, enum outcome_class class, bool first_try, int64_t started_ms)
{
    gate->in_flight--;
    if (class == OUTCOME_SUCCESS)
        gate->delivered_start_ms = max_i64(gate->delivered_start_ms, started_ms);

    struct breaker *breaker = &gate->breaker;
    if (class != OUTCOME_OUTAGE) {
        *breaker = (struct breaker){0};
    } else if (first_try && gate->has_breaker && !breaker->open && ++breaker->streak == BREAKER_STREAK) {
        breaker->open = true;
        schedule_probe(gate, FIRST_PROBE_MS);
    }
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
