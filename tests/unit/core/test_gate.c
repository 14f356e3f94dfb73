#include "samples.h"

#include "base/numbers.h"
#include "core/gate.h"

static const struct message MESSAGE;

static struct send start_request(struct gate *gate, bool first_try)
{
    struct send send = {.message = &MESSAGE, .before = {!first_try, !first_try}};
    gate_send_started(gate, &send);
    return send;
}

static void end_requests_with(struct gate *gate, int count, struct outcome outcome, bool first_try)
{
    for (int i = 0; i < count; i++) {
        struct send send = start_request(gate, first_try);
        gate_send_ended(gate, &send, &outcome);
    }
}

static void end_requests(struct gate *gate, int count, enum outcome_class class, bool first_try)
{
    end_requests_with(gate, count, (struct outcome){.class = class}, first_try);
}

static void slots_end_at_the_concurrency(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    while (gate_has_slot(&gate))
        start_request(&gate, true);
    assert_int_equal(gate.in_flight, 4);
    gate_send_ended(&gate, &(struct send){.message = &MESSAGE}, &SUCCESS);
    assert_true(gate_has_slot(&gate));
}

static void rate_limit_frees_a_slot_exactly_when_it_said_it_would(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    policy.sends_per_second = 10;
    for (int64_t interrupted_ms = 0; interrupted_ms < 100; interrupted_ms++) {
        struct gate gate;
        gate_init(&gate, &policy, true, 0);
        end_requests(&gate, 1, OUTCOME_SUCCESS, true);
        gate_tick(&gate, interrupted_ms);
        assert_false(gate_has_slot(&gate));
        assert_int_equal(gate_next_wake_ms(&gate), 100);
        gate_tick(&gate, 100);
        assert_true(gate_has_slot(&gate));
    }
}

static void idle_time_earns_no_burst(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    policy.sends_per_second = 10;
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    gate_tick(&gate, 60000);
    end_requests(&gate, 1, OUTCOME_SUCCESS, true);
    assert_false(gate_has_slot(&gate));
}

static void breaker_opens_on_ten_first_failures_in_a_row(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    end_requests(&gate, 9, OUTCOME_OUTAGE, true);
    end_requests(&gate, 1, OUTCOME_TRANSIENT, true);
    end_requests(&gate, 9, OUTCOME_OUTAGE, true);
    end_requests(&gate, 50, OUTCOME_OUTAGE, false);
    assert_false(gate.breaker.open);
    end_requests(&gate, 1, OUTCOME_OUTAGE, true);
    assert_true(gate.breaker.open);
    assert_int_equal(gate_drain_quota(&gate), 0);
}

static void any_ten_failures_to_connect_open_the_breaker_and_stop_intake(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    gate.breaker.memory.search_messages = 2000;
    end_requests_with(&gate, 10, (struct outcome){.class = OUTCOME_OUTAGE, .is_unreachable = true}, false);
    assert_true(gate.breaker.open);
    assert_false(gate_admits(&gate));
    /* Only an interval with nothing to try makes it read on. */
    gate_tick(&gate, gate.breaker.next_probe_ms);
    assert_false(gate_admits(&gate));
    gate_tick(&gate, gate.breaker.next_probe_ms);
    assert_true(gate_admits(&gate));
}

static void throttling_never_opens_the_breaker(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    end_requests(&gate, 1000, OUTCOME_THROTTLED, true);
    assert_false(gate.breaker.open);
    assert_true(gate_admits(&gate) && gate_is_throttled(&gate));
}

static void batch_counts_as_one_request_of_the_pace(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    policy.concurrency = 400;
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    gate_set_batch_size(&gate, 100);
    struct send sends[10];
    for (size_t i = 0; i < COUNT_OF(sends); i++)
        sends[i] = start_request(&gate, true);
    gate_tick(&gate, 5);
    for (size_t i = 0; i < COUNT_OF(sends); i++)
        gate_send_ended(&gate, &sends[i], &THROTTLED);
    assert_false(gate_has_slot(&gate));
    while (!gate_has_slot(&gate))
        gate_tick(&gate, gate_next_wake_ms(&gate));
    while (gate_has_slot(&gate))
        start_request(&gate, true);
    assert_int_equal(gate.in_flight, 100);
}

static void probes_slow_down_and_one_success_closes_the_breaker(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    end_requests(&gate, BREAKER_STREAK, OUTCOME_OUTAGE, true);
    const int64_t intervals_ms[] = {250, 500, 1000, 2000, 4000, 5000, 5000};
    for (size_t i = 0; i < COUNT_OF(intervals_ms); i++) {
        assert_int_equal(gate_next_wake_ms(&gate) - gate.now_ms, intervals_ms[i]);
        gate_tick(&gate, gate_next_wake_ms(&gate));
        int probes = 0;
        for (; gate_allows_in_trouble(&gate, &MESSAGE.group_hash, true); probes++)
            end_requests(&gate, 1, OUTCOME_OUTAGE, true);
        assert_int_equal(probes, i == 0 ? BREAKER_FIRST_PROBES : BREAKER_PROBES);
        assert_int_equal(gate_drain_quota(&gate), 1);
    }
    end_requests(&gate, 1, OUTCOME_SUCCESS, false);
    assert_true(gate_admits(&gate));
    assert_int_equal(gate_next_wake_ms(&gate), NEVER_MS);
}

static void slow_answer_does_not_undo_a_pause(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    gate_set_closure(&gate, CLOSURE_PAUSED, 200);
    gate_set_closure(&gate, CLOSURE_NONE, 100);
    assert_false(gate_has_slot(&gate) || gate_admits(&gate));
    gate_set_closure(&gate, CLOSURE_NONE, 300);
    assert_true(gate_has_slot(&gate) && gate_admits(&gate));
}

static void full_table_stops_intake_but_not_the_drain(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    policy.limits.parked_messages = 10;
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    assert_false(gate_admits(&gate));
    gate_set_census(&gate, 9, 0);
    assert_true(gate_admits(&gate));
    gate_count_parked(&gate, 1, 100);
    assert_false(gate_admits(&gate));
    assert_int_equal(gate_drain_quota(&gate), INT32_MAX);
}

static void only_a_database_that_stays_slow_stretches_a_clearance(void **state)
{
    (void)state;
    assert_in_range(gate_clearance_ms(1, 60000), 1, 999);
    assert_in_range(gate_clearance_ms(60000, 1), 1, 999);
    assert_int_equal(gate_clearance_ms(2000, 2500), 6000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(slots_end_at_the_concurrency),
        cmocka_unit_test(rate_limit_frees_a_slot_exactly_when_it_said_it_would),
        cmocka_unit_test(idle_time_earns_no_burst),
        cmocka_unit_test(breaker_opens_on_ten_first_failures_in_a_row),
        cmocka_unit_test(any_ten_failures_to_connect_open_the_breaker_and_stop_intake),
        cmocka_unit_test(throttling_never_opens_the_breaker),
        cmocka_unit_test(batch_counts_as_one_request_of_the_pace),
        cmocka_unit_test(probes_slow_down_and_one_success_closes_the_breaker),
        cmocka_unit_test(slow_answer_does_not_undo_a_pause),
        cmocka_unit_test(full_table_stops_intake_but_not_the_drain),
        cmocka_unit_test(only_a_database_that_stays_slow_stretches_a_clearance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
