#include "bench.h"

#include "core/offsets.h"

TEST(failed_message_parks_with_its_followers_and_others_flow)
{
    struct bench *bench = bench_new(SAMPLE_POLICY, PARTITION);
    bench->groups['A'].outcome = PERMANENT;
    bench_publish(bench, 'A', 3);
    bench_publish(bench, 'B', 3);
    bench_run(bench, 20);
    bench_publish(bench, 'A', 1);
    bench_run(bench, 20);
    assert_int_equal(bench->groups['A'].sent, 1);
    assert_int_equal(bench->groups['A'].parked, 4);
    assert_int_equal(bench->groups['B'].sent, 3);
    bench_free(bench);
}

TEST(immediate_retries_come_before_parking)
{
    struct policy policy = SAMPLE_POLICY;
    policy.retry.immediate = 1;
    struct bench *bench = bench_new(policy, PARTITION);
    bench->groups['A'].outcome = TRANSIENT;
    bench_publish(bench, 'A', 1);
    bench_run(bench, 20);
    assert_int_equal(bench->groups['A'].sent, 2);
    assert_int_equal(bench->groups['A'].parked, 1);
    bench_free(bench);
}

TEST(nothing_more_is_sent_or_acknowledged_while_the_database_is_away)
{
    struct bench *bench = bench_new(SAMPLE_POLICY, QUEUE);
    bench->groups['A'].answer_ms = 50;
    bench_publish(bench, 'A', 2);
    bench_run(bench, 20);
    bench->database_away = true;
    bench_run(bench, 3000);
    assert_int_equal(bench->groups['A'].sent, 1);
    assert_int_equal(bench->acked, 0);
    bench->database_away = false;
    bench_run(bench, 100);
    assert_int_equal(bench->acked, 2);
    bench_free(bench);
}

TEST(hold_acts_within_a_second_even_after_one_slow_step)
{
    struct policy policy = SAMPLE_POLICY;
    policy.concurrency = 1;
    struct bench *bench = bench_new(policy, PARTITION);
    bench->groups['A'].answer_ms = 5000;
    bench_publish(bench, 'A', 1);
    bench_run(bench, 20);
    bench->database_away = true;
    bench_run(bench, 3000);
    bench->database_away = false;
    bench_publish(bench, 'B', 1); /* is cleared at once, and waits for the slot */
    bench_run(bench, 20);
    bench->groups['B'].in_table = true;
    bench_run(bench, 3000);
    assert_int_equal(bench->groups['B'].sent, 0);
    assert_int_equal(bench->groups['B'].parked, 1);
    bench_free(bench);
}

TEST(clean_stop_finishes_the_open_request_and_starts_no_other)
{
    struct bench *bench = bench_new(SAMPLE_POLICY, QUEUE);
    bench->groups['A'].answer_ms = 500;
    bench_publish(bench, 'A', 3);
    bench_run(bench, 20);
    sequencer_stop(bench->sequencer);
    bench_run(bench, 400);
    assert_false(sequencer_has_stopped(bench->sequencer));
    bench_run(bench, 100);
    assert_true(sequencer_has_stopped(bench->sequencer));
    assert_int_equal(bench->groups['A'].sent, 1);
    assert_int_equal(bench->acked, 1);
    bench_free(bench);
}

static size_t most_in_hand_with_a_long_backlog(bool table_only)
{
    struct policy policy = SAMPLE_POLICY;
    policy.table_only = table_only;
    policy.buffer_bytes = 64 << 20;
    struct bench *bench = bench_new(policy, PARTITION);
    for (int i = 0; i < 30000; i++)
        bench_publish(bench, (char)(1 + i % 100), 1);
    bench_run(bench, 50);
    size_t buffered_max = bench->buffered_max;
    bench_free(bench);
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

    struct bench *bench = bench_new(SAMPLE_POLICY, PARTITION);
    bench->checkpoint = buffer_bytes(&stored);
    bench_publish(bench, 'A', 1);
    bench->read = 1; /* compacted away */
    bench_run(bench, 20);
    assert_int_equal(bench->committed, 0);
    bench_publish(bench, 'B', 1);
    bench_run(bench, 20);
    assert_int_equal(bench->groups['B'].sent, 0);
    assert_int_equal(bench->committed, 2);
    bench_free(bench);
    buffer_deinit(&stored);
}
