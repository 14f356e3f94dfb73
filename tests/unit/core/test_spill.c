#include "route_bench.h"

enum {
    SLOTS = 16
};

static void expect_other_group_to_get_past(struct policy policy, struct stream_traits traits,
                                           int64_t answer_ms)
{
    struct route *route = route_without_drain(policy, traits);
    route->groups['A'].answer_ms = answer_ms;
    route_publish(route, 'A', 1, 100000);
    route_publish(route, 'B', 1, 1);
    route_run(route, 2000);
    assert_int_equal(route->groups['B'].sent, 1);
    assert_in_range(route->buffered_max, 1, (size_t)policy.buffer_bytes / 2 / sizeof(struct message));
    route_free(route);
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
    policy.concurrency = SLOTS;
    struct route *route = route_without_drain(policy, traits);
    for (int i = 0; i < slow_groups; i++)
        route->groups['a' + i].answer_ms = 30000;
    route_publish(route, 'a', slow_groups, 50000 / slow_groups + 1);
    route_publish(route, 'B', 1, 1);
    route_run(route, 3000);
    assert_int_equal(route->groups['B'].sent, 1);
    route_free(route);
}

TEST(slow_groups_that_are_each_within_their_share_make_room_too)
{
    expect_other_group_to_get_past_several(PARTITION, 8);
    expect_other_group_to_get_past_several(QUEUE, 8);
    expect_other_group_to_get_past_several(PARTITION, SLOTS - 1);
}

TEST(hanging_request_delays_nobody_when_the_prefetch_is_one)
{
    struct stream_traits traits = QUEUE;
    traits.prefetch = 1;
    struct route *route = route_without_drain(SAMPLE_POLICY, traits);
    route->groups['A'].answer_ms = 30000;
    route_publish(route, 'A', 1, 1);
    route_publish(route, 'B', 1, 1);
    route_run(route, 2000);
    assert_int_equal(route->groups['B'].sent, 1);
    route_free(route);
}

TEST(followers_are_parked_only_with_their_head)
{
    struct route *route = route_without_drain(SAMPLE_POLICY, QUEUE);
    route->groups['A'].answer_ms = 3000;
    route_publish(route, 'A', 1, 1000);
    route_run(route, 400);
    assert_int_equal(route->groups['A'].parked, 0);
    route_run(route, 600);
    assert_int_equal(route->groups['A'].parked, 1000);
    assert_int_equal(route->groups['A'].lent, 1);
    assert_int_equal(route->loans_returned, 0);
    route_run(route, 2100);
    assert_int_equal(route->loans_returned, 1);
    assert_int_equal(route->groups['A'].sent, 1);
    route_free(route);
}

TEST(short_burst_does_not_spill)
{
    struct stream_traits traits = QUEUE;
    traits.prefetch = 100;
    struct route *route = route_without_drain(SAMPLE_POLICY, traits);
    route_publish(route, 'A', 1, 300);
    route_run(route, 2000);
    assert_int_equal(route->groups['A'].sent, 300);
    route_free(route);
}

TEST(route_of_one_group_waits_at_the_broker)
{
    struct policy policy = SAMPLE_POLICY;
    policy.one_group = true;
    struct route *route = route_without_drain(policy, PARTITION);
    route->groups['A'].answer_ms = 100;
    route_publish(route, 'A', 1, 100000);
    route_run(route, 5000);
    assert_int_equal(route->groups['A'].parked, 0);
    assert_in_range(route->read, 1, 5000);
    route_free(route);
}

TEST(queue_gets_its_acks_in_time_however_slow_the_target)
{
    struct route *route = route_without_drain(SAMPLE_POLICY, QUEUE);
    route->groups['A'].answer_ms = 30000;
    route_publish(route, 'A', 1, 3);
    route_run(route, QUEUE.ack_within_ms - 100);
    assert_int_equal(route->acked, 0);
    route_run(route, 300);
    assert_int_equal(route->acked, 3);
    route_free(route);
}

TEST(pause_parks_what_a_queue_has_brought)
{
    struct route *route = route_without_drain(SAMPLE_POLICY, QUEUE);
    route_run(route, 10);
    route->suspension = SUSPENSION_PAUSED;
    route_publish(route, 'A', 1, 5);
    route_run(route, 200);
    assert_int_equal(route->groups['A'].sent, 0);
    assert_int_equal(route->acked, 5);
    route_free(route);
}
