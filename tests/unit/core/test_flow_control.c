#include "samples.h"

#include "base/numbers.h"
#include "core/flow_control.h"

static const struct message MESSAGE;

static struct flow_control flow_under(const struct policy *policy)
{
    struct flow_control flow;
    flow_init(&flow, policy, true, 0);
    return flow;
}

static struct send start_request(struct flow_control *flow, bool first_try)
{
    struct send send = {.message = &MESSAGE, .before = {!first_try, !first_try}};
    flow_send_started(flow, &send);
    return send;
}

static void end_requests_with(struct flow_control *flow, int count, struct outcome outcome, bool first_try)
{
    for (int i = 0; i < count; i++) {
        struct send send = start_request(flow, first_try);
        flow_send_ended(flow, &send, &outcome);
    }
}

static void end_requests(struct flow_control *flow, int count, enum outcome_class class, bool first_try)
{
    end_requests_with(flow, count, (struct outcome){.class = class}, first_try);
}

TEST(slots_end_at_the_concurrency)
{
    struct flow_control flow = flow_under(&SAMPLE_POLICY);
    while (flow_has_slot(&flow))
        start_request(&flow, true);
    assert_int_equal(flow.in_flight, 4);
    flow_send_ended(&flow, &(struct send){.message = &MESSAGE}, &SUCCESS);
    assert_true(flow_has_slot(&flow));
}

TEST(rate_limit_frees_a_slot_exactly_when_it_said_it_would)
{
    struct policy policy = SAMPLE_POLICY;
    policy.sends_per_second = 10;
    for (int64_t interrupted_ms = 0; interrupted_ms < 100; interrupted_ms++) {
        struct flow_control flow = flow_under(&policy);
        end_requests(&flow, 1, OUTCOME_SUCCESS, true);
        flow_tick(&flow, interrupted_ms);
        assert_false(flow_has_slot(&flow));
        assert_int_equal(flow_next_wake_ms(&flow), 100);
        flow_tick(&flow, 100);
        assert_true(flow_has_slot(&flow));
    }
}

TEST(idle_time_earns_no_burst)
{
    struct policy policy = SAMPLE_POLICY;
    policy.sends_per_second = 10;
    struct flow_control flow = flow_under(&policy);
    flow_tick(&flow, 60000);
    end_requests(&flow, 1, OUTCOME_SUCCESS, true);
    assert_false(flow_has_slot(&flow));
}

TEST(breaker_opens_on_ten_first_failures_in_a_row)
{
    struct flow_control flow = flow_under(&SAMPLE_POLICY);
    end_requests(&flow, 9, OUTCOME_OUTAGE, true);
    end_requests(&flow, 1, OUTCOME_TRANSIENT, true);
    end_requests(&flow, 9, OUTCOME_OUTAGE, true);
    end_requests(&flow, 50, OUTCOME_OUTAGE, false);
    assert_false(flow.breaker.open);
    end_requests(&flow, 1, OUTCOME_OUTAGE, true);
    assert_true(flow.breaker.open);
    assert_int_equal(flow_drain_quota(&flow), 0);
}

TEST(any_ten_failures_to_connect_open_the_breaker_and_stop_intake)
{
    struct flow_control flow = flow_under(&SAMPLE_POLICY);
    flow.breaker.memory.search_messages = 2000;
    end_requests_with(&flow, 10, (struct outcome){.class = OUTCOME_OUTAGE, .is_unreachable = true}, false);
    assert_true(flow.breaker.open);
    assert_false(flow_admits(&flow));
    /* Only an interval with nothing to try makes it read on. */
    flow_tick(&flow, flow.breaker.next_probe_ms);
    assert_false(flow_admits(&flow));
    flow_tick(&flow, flow.breaker.next_probe_ms);
    assert_true(flow_admits(&flow));
}

TEST(throttling_never_opens_the_breaker)
{
    struct flow_control flow = flow_under(&SAMPLE_POLICY);
    end_requests(&flow, 1000, OUTCOME_THROTTLED, true);
    assert_false(flow.breaker.open);
    assert_true(flow_admits(&flow) && flow_is_throttled(&flow));
}

TEST(batch_counts_as_one_request_of_the_pace)
{
    struct policy policy = SAMPLE_POLICY;
    policy.concurrency = 400;
    struct flow_control flow = flow_under(&policy);
    flow_set_batch_size(&flow, 100);
    struct send sends[10];
    for (size_t i = 0; i < COUNT_OF(sends); i++)
        sends[i] = start_request(&flow, true);
    flow_tick(&flow, 5);
    for (size_t i = 0; i < COUNT_OF(sends); i++)
        flow_send_ended(&flow, &sends[i], &THROTTLED);
    assert_false(flow_has_slot(&flow));
    while (!flow_has_slot(&flow))
        flow_tick(&flow, flow_next_wake_ms(&flow));
    while (flow_has_slot(&flow))
        start_request(&flow, true);
    assert_int_equal(flow.in_flight, 100);
}

TEST(probes_slow_down_and_one_success_closes_the_breaker)
{
    struct flow_control flow = flow_under(&SAMPLE_POLICY);
    end_requests(&flow, BREAKER_STREAK, OUTCOME_OUTAGE, true);
    const int64_t intervals_ms[] = {250, 500, 1000, 2000, 4000, 5000, 5000};
    for (size_t i = 0; i < COUNT_OF(intervals_ms); i++) {
        assert_int_equal(flow_next_wake_ms(&flow) - flow.now_ms, intervals_ms[i]);
        flow_tick(&flow, flow_next_wake_ms(&flow));
        int probes = 0;
        for (; flow_allows_in_trouble(&flow, &MESSAGE.group_hash, true); probes++)
            end_requests(&flow, 1, OUTCOME_OUTAGE, true);
        assert_int_equal(probes, i == 0 ? BREAKER_FIRST_PROBES : BREAKER_PROBES);
        assert_int_equal(flow_drain_quota(&flow), 1);
    }
    end_requests(&flow, 1, OUTCOME_SUCCESS, false);
    assert_true(flow_admits(&flow));
    assert_int_equal(flow_next_wake_ms(&flow), NEVER_MS);
}

TEST(slow_answer_does_not_undo_a_pause)
{
    struct flow_control flow = flow_under(&SAMPLE_POLICY);
    flow_set_suspension(&flow, SUSPENSION_PAUSED, 200);
    flow_set_suspension(&flow, SUSPENSION_NONE, 100);
    assert_false(flow_has_slot(&flow) || flow_admits(&flow));
    flow_set_suspension(&flow, SUSPENSION_NONE, 300);
    assert_true(flow_has_slot(&flow) && flow_admits(&flow));
}

TEST(full_table_stops_intake_but_not_the_drain)
{
    struct policy policy = SAMPLE_POLICY;
    policy.limits.parked_messages = 10;
    struct flow_control flow = flow_under(&policy);
    assert_false(flow_admits(&flow));
    flow_set_table_size(&flow, 9, 0);
    assert_true(flow_admits(&flow));
    flow_count_parked(&flow, 1, 100);
    assert_false(flow_admits(&flow));
    assert_int_equal(flow_drain_quota(&flow), INT32_MAX);
}

TEST(only_a_database_that_stays_slow_stretches_a_clearance)
{
    assert_in_range(flow_clearance_ms(1, 60000), 1, 999);
    assert_in_range(flow_clearance_ms(60000, 1), 1, 999);
    assert_int_equal(flow_clearance_ms(2000, 2500), 6000);
}
