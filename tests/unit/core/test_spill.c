#include "bench.h"

static void expect_other_group_to_get_past(struct policy policy, struct stream_traits traits,
                                           int64_t answer_ms)
{
    struct bench *bench = bench_new(policy, traits);
    bench->groups['A'].answer_ms = answer_ms;
    bench_publish(bench, 'A', 100000);
    bench_publish(bench, 'B', 1);
    bench_run(bench, 2000);
    assert_int_equal(bench->groups['B'].sent, 1);
    assert_in_range(bench->buffered_max, 1, (size_t)policy.buffer_bytes / 2 / sizeof(struct message));
    bench_free(bench);
}

static void huge_group_delays_another_by_seconds_at_most(void **state)
{
    (void)state;
    struct policy serial = sample_policy();
    serial.concurrency = 1;
    expect_other_group_to_get_past(sample_policy(), PARTITION, 100);
    expect_other_group_to_get_past(sample_policy(), QUEUE, 100);
    expect_other_group_to_get_past(serial, PARTITION, 100);
    expect_other_group_to_get_past(serial, QUEUE, 100);
}

static void hanging_request_delays_another_group_by_seconds_at_most(void **state)
{
    (void)state;
    expect_other_group_to_get_past(sample_policy(), PARTITION, 30000);
    expect_other_group_to_get_past(sample_policy(), QUEUE, 30000);
}

static void expect_other_group_to_get_past_several(struct stream_traits traits, int slow_groups)
{
    struct policy policy = sample_policy();
    policy.concurrency = BENCH_SLOTS;
    struct bench *bench = bench_new(policy, traits);
    for (int i = 0; i < 50000; i++) {
        bench->groups['a' + i % slow_groups].answer_ms = 30000;
        bench_publish(bench, (char)('a' + i % slow_groups), 1);
    }
    bench_publish(bench, 'B', 1);
    bench_run(bench, 3000);
    assert_int_equal(bench->groups['B'].sent, 1);
    bench_free(bench);
}

static void slow_groups_that_are_each_within_their_share_make_room_too(void **state)
{
    (void)state;
    expect_other_group_to_get_past_several(PARTITION, 8);
    expect_other_group_to_get_past_several(QUEUE, 8);
    expect_other_group_to_get_past_several(PARTITION, BENCH_SLOTS - 1);
}

static void hanging_request_delays_nobody_when_the_prefetch_is_one(void **state)
{
    (void)state;
    struct stream_traits traits = QUEUE;
    traits.prefetch = 1;
    struct bench *bench = bench_new(sample_policy(), traits);
    bench->groups['A'].answer_ms = 30000;
    bench_publish(bench, 'A', 1);
    bench_publish(bench, 'B', 1);
    bench_run(bench, 2000);
    assert_int_equal(bench->groups['B'].sent, 1);
    bench_free(bench);
}

static void followers_are_parked_only_with_their_head(void **state)
{
    (void)state;
    struct bench *bench = bench_new(sample_policy(), QUEUE);
    bench->groups['A'].answer_ms = 3000;
    bench_publish(bench, 'A', 1000);
    bench_run(bench, 400);
    assert_int_equal(bench->groups['A'].parked, 0);
    bench_run(bench, 600);
    assert_int_equal(bench->groups['A'].parked, 1000);
    assert_int_equal(bench->groups['A'].lent, 1);
    assert_int_equal(bench->loans_returned, 0);
    bench_run(bench, 2100);
    assert_int_equal(bench->loans_returned, 1);
    assert_int_equal(bench->groups['A'].sent, 1);
    bench_free(bench);
}

static void short_burst_does_not_spill(void **state)
{
    (void)state;
    struct stream_traits traits = QUEUE;
    traits.prefetch = 100;
    struct bench *bench = bench_new(sample_policy(), traits);
    bench_publish(bench, 'A', 300);
    bench_run(bench, 2000);
    assert_int_equal(bench->groups['A'].sent, 300);
    bench_free(bench);
}

static void route_of_one_group_waits_at_the_broker(void **state)
{
    (void)state;
    struct policy policy = sample_policy();
    policy.one_group = true;
    struct bench *bench = bench_new(policy, PARTITION);
    bench->groups['A'].answer_ms = 100;
    bench_publish(bench, 'A', 100000);
    bench_run(bench, 5000);
    assert_int_equal(bench->groups['A'].parked, 0);
    assert_in_range(bench->read, 1, 5000);
    bench_free(bench);
}

static void queue_gets_its_acks_in_time_however_slow_the_target(void **state)
{
    (void)state;
    struct bench *bench = bench_new(sample_policy(), QUEUE);
    bench->groups['A'].answer_ms = 30000;
    bench_publish(bench, 'A', 3);
    bench_run(bench, QUEUE.ack_within_ms - 100);
    assert_int_equal(bench->acked, 0);
    bench_run(bench, 300);
    assert_int_equal(bench->acked, 3);
    bench_free(bench);
}

static void pause_parks_what_a_queue_has_brought(void **state)
{
    (void)state;
    struct bench *bench = bench_new(sample_policy(), QUEUE);
    bench_run(bench, 10);
    bench->suspension = SUSPENSION_PAUSED;
    bench_publish(bench, 'A', 5);
    bench_run(bench, 200);
    assert_int_equal(bench->groups['A'].sent, 0);
    assert_int_equal(bench->acked, 5);
    bench_free(bench);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(huge_group_delays_another_by_seconds_at_most),
        cmocka_unit_test(hanging_request_delays_another_group_by_seconds_at_most),
        cmocka_unit_test(slow_groups_that_are_each_within_their_share_make_room_too),
        cmocka_unit_test(hanging_request_delays_nobody_when_the_prefetch_is_one),
        cmocka_unit_test(followers_are_parked_only_with_their_head),
        cmocka_unit_test(short_burst_does_not_spill),
        cmocka_unit_test(route_of_one_group_waits_at_the_broker),
        cmocka_unit_test(queue_gets_its_acks_in_time_however_slow_the_target),
        cmocka_unit_test(pause_parks_what_a_queue_has_brought),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
