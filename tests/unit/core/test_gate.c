#include "samples.h"

#include "base/numbers.h"
#include "core/gate.h"

static void end_requests(struct gate *gate, int count, enum outcome_class class, bool first_try)
{
    for (int i = 0; i < count; i++) {
        gate_send_started(gate);
        gate_send_ended(gate, class, first_try, gate->now_ms);
    }
}

static void slots_end_at_the_concurrency(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    struct gate gate;
    gate_init(&gate, &policy, true, 0);
    while (gate_has_slot(&gate))
        gate_send_started(&gate);
    assert_int_equal(gate.in_flight, 4);
    gate_send_ended(&gate, OUTCOME_SUCCESS, true, 0);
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
    assert_true(gate_admits(&gate));
    end_requests(&gate, 1, OUTCOME_OUTAGE, true);
    assert_false(gate_admits(&gate));
    assert_int_equal(gate_drain_quota(&gate), 0);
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
        assert_int_equal(gate_drain_quota(&gate), 1);
        for (int fresh = 0; fresh < BREAKER_FRESH_PROBES; fresh++)
            assert_true(gate_admits(&gate) && gate_take_fresh_probe(&gate));
        assert_false(gate_admits(&gate));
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
        cmocka_unit_test(probes_slow_down_and_one_success_closes_the_breaker),
        cmocka_unit_test(slow_answer_does_not_undo_a_pause),
        cmocka_unit_test(full_table_stops_intake_but_not_the_drain),
        cmocka_unit_test(only_a_database_that_stays_slow_stretches_a_clearance),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
