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

TEST(huge_group_delays_another_by_seconds_at_most)
{
    struct policy serial = SAMPLE_POLICY;
    serial.concurrency = 1;
    expect_other_group_to_get_past(SAMPLE_POLICY, PARTITION, 100);
    expect_other_group_to_get_past(SAMPLE_POLICY, QUEUE, 100);
    expect_other_group_to_get_past(serial, PARTITION, 100);
    expect_other_group_to_get_past(serial, QUEUE, 100);
}

TEST(hanging_request_delays_another_group_by_seconds_at_most)
{
    expect_other_group_to_get_past(SAMPLE_POLICY, PARTITION, 30000);
    expect_other_group_to_get_past(SAMPLE_POLICY, QUEUE, 30000);
}

static void expect_other_group_to_get_past_several(struct stream_traits traits, int slow_groups)
{
    struct policy policy = SAMPLE_POLICY;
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

TEST(slow_groups_that_are_each_within_their_share_make_room_too)
{
    expect_other_group_to_get_past_several(PARTITION, 8);
    expect_other_group_to_get_past_several(QUEUE, 8);
    expect_other_group_to_get_past_several(PARTITION, BENCH_SLOTS - 1);
}

TEST(hanging_request_delays_nobody_when_the_prefetch_is_one)
{
    struct stream_traits traits = QUEUE;
    traits.prefetch = 1;
    struct bench *bench = bench_new(SAMPLE_POLICY, traits);
    bench->groups['A'].answer_ms = 30000;
    bench_publish(bench, 'A', 1);
    bench_publish(bench, 'B', 1);
    bench_run(bench, 2000);
    assert_int_equal(bench->groups['B'].sent, 1);
    bench_free(bench);
}

TEST(followers_are_parked_only_with_their_head)
{
    struct bench *bench = bench_new(SAMPLE_POLICY, QUEUE);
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

TEST(short_burst_does_not_spill)
{
    struct stream_traits traits = QUEUE;
    traits.prefetch = 100;
    struct bench *bench = bench_new(SAMPLE_POLICY, traits);
    bench_publish(bench, 'A', 300);
    bench_run(bench, 2000);
    assert_int_equal(bench->groups['A'].sent, 300);
    bench_free(bench);
}

TEST(route_of_one_group_waits_at_the_broker)
{
    struct policy policy = SAMPLE_POLICY;
    policy.one_group = true;
    struct bench *bench = bench_new(policy, PARTITION);
    bench->groups['A'].answer_ms = 100;
    bench_publish(bench, 'A', 100000);
    bench_run(bench, 5000);
    assert_int_equal(bench->groups['A'].parked, 0);
    assert_in_range(bench->read, 1, 5000);
    bench_free(bench);
}

TEST(queue_gets_its_acks_in_time_however_slow_the_target)
{
    struct bench *bench = bench_new(SAMPLE_POLICY, QUEUE);
    bench->groups['A'].answer_ms = 30000;
    bench_publish(bench, 'A', 3);
    bench_run(bench, QUEUE.ack_within_ms - 100);
    assert_int_equal(bench->acked, 0);
    bench_run(bench, 300);
    assert_int_equal(bench->acked, 3);
    bench_free(bench);
}

TEST(pause_parks_what_a_queue_has_brought)
{
    struct bench *bench = bench_new(SAMPLE_POLICY, QUEUE);
    bench_run(bench, 10);
    bench->suspension = SUSPENSION_PAUSED;
    bench_publish(bench, 'A', 5);
    bench_run(bench, 200);
    assert_int_equal(bench->groups['A'].sent, 0);
    assert_int_equal(bench->acked, 5);
    bench_free(bench);
}
