#include "samples.h"

#include "core/offsets.h"

static enum offsets_verdict read_at(struct offsets *offsets, int64_t offset)
{
    struct message message = sample_message('A', offset);
    return offsets_read(offsets, &message);
}

/* Writes a checkpoint with one message in hand, or none for -1, and loads it as the next holder would.
 * Returns the offset to commit. */
static int64_t hand_over(struct offsets *offsets, int64_t in_hand)
{
    struct buffer stored = {0};
    struct message oldest = sample_message('A', in_hand);
    struct offsets_writer writer = offsets_write_begin(offsets, in_hand < 0 ? NULL : &oldest, &stored);
    if (in_hand >= 0)
        offsets_write_add(&writer, in_hand);
    offsets_write_end(&writer);
    assert_true(offsets_load(offsets, buffer_bytes(&stored)));
    buffer_deinit(&stored);
    return writer.first_unsettled;
}

/* Offsets 1, 2, 5, 6 and 9 are read, and all but `unsettled` are settled. */
static struct offsets after_five_records(int64_t unsettled)
{
    struct offsets offsets = {0};
    offsets_restart(&offsets, 7, 0);
    const int64_t records[] = {1, 2, 5, 6, 9};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        assert_int_equal(read_at(&offsets, records[i]), OFFSETS_NEW);
        if (records[i] != unsettled)
            offsets_settle(&offsets, records[i]);
    }
    return offsets;
}

static void gaps_do_not_hold_the_commit_back(void **state)
{
    (void)state;
    struct offsets offsets = after_five_records(-1);
    assert_int_equal(offsets_reach_end(&offsets, 11), OFFSETS_NEW);
    assert_int_equal(hand_over(&offsets, -1), 11);
    assert_int_equal(offsets_first_unsettled(&offsets), 11);
    offsets_deinit(&offsets);
}

static void next_holder_repeats_only_what_was_unsettled(void **state)
{
    (void)state;
    struct offsets offsets = after_five_records(5);
    assert_int_equal(hand_over(&offsets, 5), 5);
    assert_int_equal(hand_over(&offsets, -1), 5); /* a holder that read nothing passes it on */
    assert_int_equal(offsets_read_from(&offsets), 5);
    assert_int_equal(offsets_first_unsettled(&offsets), 5);
    assert_int_equal(read_at(&offsets, 5), OFFSETS_NEW);
    assert_int_equal(read_at(&offsets, 6), OFFSETS_SETTLED);
    assert_int_equal(read_at(&offsets, 9), OFFSETS_SETTLED);
    assert_int_equal(read_at(&offsets, 10), OFFSETS_NEW);
    offsets_deinit(&offsets);
}

static void record_that_was_compacted_away_is_not_waited_for(void **state)
{
    (void)state;
    struct offsets offsets = after_five_records(5);
    hand_over(&offsets, 5);
    assert_int_equal(read_at(&offsets, 6), OFFSETS_SETTLED);
    assert_int_equal(hand_over(&offsets, -1), 10);
    offsets_deinit(&offsets);
}

static void recreated_topic_is_noticed(void **state)
{
    (void)state;
    struct offsets offsets = after_five_records(-1);
    assert_int_equal(read_at(&offsets, 0), OFFSETS_BACKWARDS);
    hand_over(&offsets, -1);
    assert_int_equal(read_at(&offsets, 0), OFFSETS_FOREIGN);
    assert_int_equal(offsets_reach_end(&offsets, 3), OFFSETS_FOREIGN);
    struct message impostor = sample_message('A', 1234);
    impostor.offset = 9;
    assert_int_equal(offsets_read(&offsets, &impostor), OFFSETS_FOREIGN);
    offsets_deinit(&offsets);
}

static void damaged_checkpoint_is_refused(void **state)
{
    (void)state;
    struct offsets offsets = {0};
    uint8_t stored[] = {1, [17] = 10, 1, 11}; /* lists offset 10, which is not below `next` */
    assert_false(offsets_load(&offsets, (struct bytes){stored, sizeof stored}));
    assert_true(offsets_load(&offsets, (struct bytes){stored, sizeof stored - 1}));
    for (size_t size = 0; size < sizeof stored - 1; size++)
        assert_false(offsets_load(&offsets, (struct bytes){stored, size}));
    stored[18] = 6; /* starts at offset 5, and lists offset 2 */
    stored[19] = 3;
    assert_false(offsets_load(&offsets, (struct bytes){stored, sizeof stored}));
    stored[0] = 2;
    assert_false(offsets_load(&offsets, (struct bytes){stored, sizeof stored - 1}));
    offsets_deinit(&offsets);
}

static void expect_start(struct start checkpoint, struct start committed, struct start expected)
{
    struct start chosen = offsets_choose_start(checkpoint, committed, 99);
    assert_int_equal(chosen.epoch, expected.epoch);
    assert_int_equal(chosen.offset, expected.offset);
}

static void checkpoint_decides_unless_the_group_was_reset(void **state)
{
    (void)state;
    expect_start((struct start){0, 0}, (struct start){0, -1}, (struct start){99, 0});
    expect_start((struct start){7, 50}, (struct start){0, -1}, (struct start){7, 50});
    expect_start((struct start){7, 50}, (struct start){7, 40}, (struct start){7, 50});
    expect_start((struct start){7, 50}, (struct start){0, 10}, (struct start){99, 10});
    expect_start((struct start){7, 50}, (struct start){8, 10}, (struct start){8, 10});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gaps_do_not_hold_the_commit_back),
        cmocka_unit_test(next_holder_repeats_only_what_was_unsettled),
        cmocka_unit_test(record_that_was_compacted_away_is_not_waited_for),
        cmocka_unit_test(recreated_topic_is_noticed),
        cmocka_unit_test(damaged_checkpoint_is_refused),
        cmocka_unit_test(checkpoint_decides_unless_the_group_was_reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
