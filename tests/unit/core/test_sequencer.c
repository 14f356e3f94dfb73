#include "route_bench.h"

#include "core/offsets.h"

TEST(failed_message_parks_with_its_followers_and_others_flow)
{
    struct route *route = route_without_drain(SAMPLE_POLICY, PARTITION);
    route->groups['A'].failure = &PERMANENT;
    route_publish(route, 'A', 1, 3);
    route_publish(route, 'B', 1, 3);
    route_run(route, 20);
    route_publish(route, 'A', 1, 1);
    route_run(route, 20);
    assert_int_equal(route->groups['A'].sent, 1);
    assert_int_equal(route->groups['A'].parked, 4);
    assert_int_equal(route->groups['B'].sent, 3);
    route_free(route);
}

TEST(immediate_retries_come_before_parking)
{
    struct policy policy = SAMPLE_POLICY;
    policy.retry.immediate = 1;
    struct route *route = route_without_drain(policy, PARTITION);
    route->groups['A'].failure = &TRANSIENT;
    route_publish(route, 'A', 1, 1);
    route_run(route, 20);
    assert_int_equal(route->groups['A'].sent, 2);
    assert_int_equal(route->groups['A'].parked, 1);
    route_free(route);
}

TEST(nothing_more_is_sent_or_acknowledged_while_the_database_is_away)
{
    struct route *route = route_without_drain(SAMPLE_POLICY, QUEUE);
    route->groups['A'].answer_ms = 50;
    route_publish(route, 'A', 1, 2);
    route_run(route, 20);
    route->is_database_away = true;
    route_run(route, 3000);
    assert_int_equal(route->groups['A'].sent, 1);
    assert_int_equal(route->acked, 0);
    route->is_database_away = false;
    route_run(route, 100);
    assert_int_equal(route->acked, 2);
    route_free(route);
}

TEST(hold_acts_within_a_second_even_after_one_slow_step)
{
    struct policy policy = SAMPLE_POLICY;
    policy.concurrency = 1;
    struct route *route = route_without_drain(policy, PARTITION);
    route->groups['A'].answer_ms = 5000;
    route_publish(route, 'A', 1, 1);
    route_run(route, 20);
    route->is_database_away = true;
    route_run(route, 3000);
    route->is_database_away = false;
    route_publish(route, 'B', 1, 1); /* is cleared at once, and waits for the slot */
    route_run(route, 20);
    route->groups['B'].is_held = true;
    route_run(route, 3000);
    assert_int_equal(route->groups['B'].sent, 0);
    assert_int_equal(route->groups['B'].parked, 1);
    route_free(route);
}

TEST(clean_stop_finishes_the_open_request_and_starts_no_other)
{
    struct route *route = route_without_drain(SAMPLE_POLICY, QUEUE);
    route->groups['A'].answer_ms = 500;
    route_publish(route, 'A', 1, 3);
    route_run(route, 20);
    sequencer_stop(route->dispatcher.sequencer);
    route_run(route, 400);
    assert_false(sequencer_has_stopped(route->dispatcher.sequencer));
    route_run(route, 100);
    assert_true(sequencer_has_stopped(route->dispatcher.sequencer));
    assert_int_equal(route->groups['A'].sent, 1);
    assert_int_equal(route->acked, 1);
    route_free(route);
}

static int64_t most_in_hand_with_a_long_backlog(bool table_only)
{
    struct policy policy = SAMPLE_POLICY;
    policy.table_only = table_only;
    policy.buffer_bytes = 64 << 20;
    struct route *route = route_without_drain(policy, PARTITION);
    route_publish(route, 1, 100, 300);
    route_run(route, 50);
    int64_t buffered_max = route->buffered_max;
    route_free(route);
    return buffered_max;
}

TEST(route_that_parks_everything_reads_further_ahead_but_not_without_end)
{
    assert_int_equal(most_in_hand_with_a_long_backlog(false), 2048);
    assert_int_equal(most_in_hand_with_a_long_backlog(true), 16384);
}

TEST(commit_passes_a_compacted_record_that_only_settled_ones_follow)
{
    struct offsets previous = {0};
    offsets_restart(&previous, 1, 2);
    struct message unsettled = sample_message('A', 0);
    struct buffer stored = {0};
    struct offsets_writer writer = offsets_write_begin(&previous, &unsettled, &stored);
    offsets_write_add(&writer, unsettled.offset);

    struct route *route = route_without_drain(SAMPLE_POLICY, PARTITION);
    route->checkpoint = buffer_bytes(&stored);
    route_publish(route, 'A', 1, 1);
    route->read = 1; /* compacted away */
    route_run(route, 20);
    assert_int_equal(route->committed, 0);
    route_publish(route, 'B', 1, 1);
    route_run(route, 20);
    assert_int_equal(route->groups['B'].sent, 0);
    assert_int_equal(route->committed, 2);
    route_free(route);
    buffer_deinit(&stored);
}
