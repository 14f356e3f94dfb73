#include "samples.h"

#include "core/offsets.h"

static enum offsets_verdict read_at(struct offsets *offsets, int64_t offset)
{
    struct message message = sample_message('A', offset);
    return offsets_read(offsets, &message);
}

/* Writes a checkpoint with one message in hand, or none for -1, and loads it as the next owner would.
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
static void read_five_records(struct offsets *offsets, int64_t unsettled)
{
    offsets_restart(offsets, 7, 0);
    const int64_t records[] = {1, 2, 5, 6, 9};
    for (size_t i = 0; i < COUNT_OF(records); i++) {
        assert_int_equal(read_at(offsets, records[i]), OFFSETS_NEW);
        if (records[i] != unsettled)
            offsets_settle(offsets, records[i]);
    }
}

TEST_WITH(offsets, gaps_do_not_hold_the_commit_back)
{
    read_five_records(offsets, -1);
    assert_int_equal(offsets_reach_end(offsets, 11), OFFSETS_NEW);
    assert_int_equal(hand_over(offsets, -1), 11);
    assert_int_equal(offsets_first_unsettled(offsets), 11);
}

TEST_WITH(offsets, next_owner_repeats_only_what_was_unsettled)
{
    read_five_records(offsets, 5);
    assert_int_equal(hand_over(offsets, 5), 5);
    assert_int_equal(hand_over(offsets, -1), 5); /* an owner that read nothing passes it on */
    assert_int_equal(offsets_read_from(offsets), 5);
    assert_int_equal(offsets_first_unsettled(offsets), 5);
    assert_int_equal(read_at(offsets, 5), OFFSETS_NEW);
    assert_int_equal(read_at(offsets, 6), OFFSETS_SETTLED);
    assert_int_equal(read_at(offsets, 9), OFFSETS_SETTLED);
    assert_int_equal(read_at(offsets, 10), OFFSETS_NEW);
}

TEST_WITH(offsets, record_that_was_compacted_away_is_not_waited_for)
{
    read_five_records(offsets, 5);
    hand_over(offsets, 5);
    assert_int_equal(read_at(offsets, 6), OFFSETS_SETTLED);
    assert_int_equal(hand_over(offsets, -1), 10);
}

TEST_WITH(offsets, recreated_topic_is_noticed)
{
    read_five_records(offsets, -1);
    assert_int_equal(read_at(offsets, 0), OFFSETS_BACKWARDS);
    hand_over(offsets, -1);
    assert_int_equal(read_at(offsets, 0), OFFSETS_FOREIGN);
    assert_int_equal(offsets_reach_end(offsets, 3), OFFSETS_FOREIGN);
    struct message impostor = sample_message('A', 1234);
    impostor.offset = 9;
    assert_int_equal(offsets_read(offsets, &impostor), OFFSETS_FOREIGN);
}

TEST_WITH(offsets, damaged_checkpoint_is_refused)
{
    uint8_t stored[] = {1, [17] = 10, 1, 11}; /* lists offset 10, which is not below `next` */
    assert_false(offsets_load(offsets, (struct bytes){stored, sizeof stored}));
    assert_true(offsets_load(offsets, (struct bytes){stored, sizeof stored - 1}));
    for (size_t size = 0; size < sizeof stored - 1; size++)
        assert_false(offsets_load(offsets, (struct bytes){stored, size}));
    stored[18] = 6; /* starts at offset 5, and lists offset 2 */
    stored[19] = 3;
    assert_false(offsets_load(offsets, (struct bytes){stored, sizeof stored}));
    stored[0] = 3;
    assert_false(offsets_load(offsets, (struct bytes){stored, sizeof stored - 1}));
}

TEST_WITH(offsets, log_that_was_cut_short_behind_the_first_unsettled_record_is_noticed)
{
    read_five_records(offsets, 2);
    hand_over(offsets, 2);
    assert_int_equal(read_at(offsets, 2), OFFSETS_NEW);
    hand_over(offsets, 2); /* an owner that did not get as far still passes the newest record on */
    assert_int_equal(read_at(offsets, 2), OFFSETS_NEW);
    struct message impostor = sample_message('A', 1234);
    impostor.offset = 9;
    assert_int_equal(offsets_read(offsets, &impostor), OFFSETS_FOREIGN);
}

TEST_WITH(offsets, record_in_the_place_of_a_transaction_marker_is_noticed)
{
    read_five_records(offsets, -1);
    assert_int_equal(offsets_reach_end(offsets, 11), OFFSETS_NEW);
    hand_over(offsets, -1);
    assert_int_equal(read_at(offsets, 9), OFFSETS_SETTLED);
    assert_int_equal(read_at(offsets, 10), OFFSETS_FOREIGN);
}

TEST_WITH(offsets, checkpoint_of_format_1_means_what_it_did)
{
    /* It reads from 4, and only 6 is unsettled below 10. */
    const uint8_t stored[] = {1, [8] = 7, [17] = 10, 5, 7};
    assert_true(offsets_load(offsets, (struct bytes){stored, sizeof stored}));
    assert_int_equal(offsets->epoch, 7);
    assert_int_equal(read_at(offsets, 5), OFFSETS_SETTLED);
    assert_int_equal(hand_over(offsets, -1), 6);
    assert_int_equal(read_at(offsets, 6), OFFSETS_NEW);
    assert_int_equal(read_at(offsets, 9), OFFSETS_SETTLED);
    assert_int_equal(read_at(offsets, 10), OFFSETS_NEW);
}

static const struct start NO_CHECKPOINT = {0};
static const struct start NOTHING_COMMITTED = {.offset = -1};
static const struct start CHECKPOINT = {.epoch = 7,
                                        .offset = 50,
                                        .first_unsettled = 50,
                                        .lineage = {.version = 20, .epoch_from = 5, .origin = 5}};

static struct start stamped(uint64_t epoch, int64_t offset)
{
    return (struct start){.epoch = epoch, .offset = offset};
}

static struct start mirror(uint64_t epoch, int64_t epoch_from, int64_t offset, uint64_t version)
{
    return (struct start){.epoch = epoch,
                          .offset = offset,
                          .lineage = {.version = version, .epoch_from = epoch_from, .origin = 3}};
}

static struct start after_reset(struct start start)
{
    start.resets++;
    return start;
}

/* What a reset leaves of CHECKPOINT. */
static const struct start SET_ASIDE = {.resets = 1,
                                       .former = {.epoch = 7, .version = 20, .first_unsettled = 50}};

static void expect_start(struct start checkpoint, struct start committed, uint64_t epoch, int64_t offset,
                         bool is_rewound)
{
    struct start chosen = offsets_choose_start(&checkpoint, &committed, 99);
    assert_int_equal(chosen.epoch, epoch);
    assert_int_equal(chosen.offset, offset);
    assert_int_equal(offsets_is_rewound(&checkpoint, &committed), is_rewound);
}

TEST(checkpoint_decides_unless_the_group_was_reset)
{
    expect_start(NO_CHECKPOINT, NOTHING_COMMITTED, 99, 0, false);
    expect_start(CHECKPOINT, NOTHING_COMMITTED, 7, 50, false);
    expect_start(CHECKPOINT, stamped(7, 40), 7, 50, false);
    expect_start(CHECKPOINT, mirror(7, 5, 40, 19), 7, 50, false);
    expect_start(CHECKPOINT, mirror(7, 5, 50, 20), 7, 50, false);
    expect_start(CHECKPOINT, stamped(0, 10), 99, 10, false);
    expect_start(CHECKPOINT, stamped(0, 90), 99, 90, false);
    expect_start(CHECKPOINT, stamped(8, 10), 8, 10, false);
    expect_start(SET_ASIDE, stamped(7, 40), 7, 40, false);
    expect_start(SET_ASIDE, mirror(7, 5, 40, 19), 7, 40, false);
}

TEST(reset_does_not_go_on_from_the_offset_of_a_lost_checkpoint)
{
    expect_start(SET_ASIDE, mirror(7, 5, 90, 21), 99, 50, true);
    expect_start(SET_ASIDE, mirror(7, 5, 90, 19), 7, 50, false);
    expect_start(SET_ASIDE, mirror(8, 10, 90, 21), 99, 10, true);
    expect_start(after_reset(NO_CHECKPOINT), mirror(7, 5, 90, 21), 99, 0, true);
}

TEST_WITH(offsets, checkpoint_that_was_set_aside_settles_nothing)
{
    read_five_records(offsets, -1);
    struct buffer stored = {0};
    buffer_append_byte(&stored, OFFSETS_SET_ASIDE);
    offsets_write_begin(offsets, NULL, &stored);
    assert_true(offsets_load(offsets, buffer_bytes(&stored)));

    struct start start = offsets_to_start(offsets);
    assert_int_equal(start.epoch, 0);
    assert_int_equal(start.former.epoch, 7);
    assert_int_equal(start.former.version, 1);
    assert_int_equal(start.former.first_unsettled, 10);
    assert_int_equal(read_at(offsets, 1), OFFSETS_NEW);
    buffer_deinit(&stored);
}

TEST(rewound_database_is_read_again_from_what_survived)
{
    expect_start(CHECKPOINT, stamped(7, 90), 7, 50, true);
    expect_start(CHECKPOINT, mirror(7, 5, 90, 21), 7, 50, true);
    expect_start(CHECKPOINT, mirror(7, 5, 50, 21), 7, 50, true);
    expect_start(CHECKPOINT, mirror(8, 70, 90, 21), 7, 50, true);
    expect_start(CHECKPOINT, mirror(8, 10, 90, 21), 99, 10, true);
    expect_start(CHECKPOINT, after_reset(mirror(8, 70, 90, 1)), 7, 50, true);
    expect_start(NO_CHECKPOINT, mirror(8, 70, 90, 21), 99, 3, true);
    expect_start(NO_CHECKPOINT, after_reset(mirror(8, 70, 90, 21)), 99, 0, true);
}

TEST_WITH(offsets, rewind_is_not_reported_again_once_a_checkpoint_follows_it)
{
    struct start committed = mirror(8, 70, 90, 21);
    offsets_start(offsets, offsets_choose_start(&NO_CHECKPOINT, &committed, 77));
    hand_over(offsets, -1);
    expect_start(offsets_to_start(offsets), committed, 77, 3, false);
}

TEST_WITH(offsets, new_route_owes_nothing_until_it_has_read)
{
    offsets_start(offsets, offsets_choose_start(&NO_CHECKPOINT, &NOTHING_COMMITTED, 77));
    hand_over(offsets, -1);
    assert_true(offsets->lineage.is_floating);
    assert_int_equal(read_at(offsets, 30), OFFSETS_NEW);
    assert_int_equal(hand_over(offsets, 30), 30);
    assert_false(offsets->lineage.is_floating);
    assert_int_equal(offsets->lineage.origin, 30);
}
