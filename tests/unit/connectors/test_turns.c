/* The broker here is as unfair as can be: every fetch brings one batch of the first open partition that has
 * any. */
#include "unit.h"

#include "connectors/kafka/source/turns.h"

enum {
    PARTITIONS = 40,
    QUIET = PARTITIONS - 1,
    LIMIT_BYTES = 4 << 20,
    BATCH_RECORDS = 1000,
    PASSED_PER_FETCH = 256,
    ENDLESS = 100000000
};

struct rig {
    struct turns turns;
    struct turn partitions[PARTITIONS];
    bool is_away[PARTITIONS];
    int64_t passed[PARTITIONS];
    int64_t now_ms;
    int64_t peak_bytes;
};

static void rig_deinit(struct rig *rig)
{
    for (int i = 0; i < PARTITIONS; i++)
        turns_leave(&rig->turns, &rig->partitions[i]);
    assert_int_equal(rig->turns.buffered_bytes, 0);
}

static void fetch(struct rig *rig)
{
    int number = 0;
    while (number < PARTITIONS && (!rig->partitions[number].is_open ||
                                   rig->partitions[number].unfetched == 0 || rig->is_away[number]))
        number++;
    if (number == PARTITIONS)
        return;
    struct turn *turn = &rig->partitions[number];
    for (int i = 0; i < BATCH_RECORDS && turn->is_open && turn->unfetched > 0 && turns_have_room(&rig->turns);
         i++) {
        turn->unfetched--;
        struct delivery delivery = {.stream_id = (uint64_t)number, .message = NEW(struct message)};
        if (turns_add(&rig->turns, turn, delivery))
            turns_plan(&rig->turns, rig->now_ms);
    }
    if (rig->turns.buffered_bytes > rig->peak_bytes)
        rig->peak_bytes = rig->turns.buffered_bytes;
}

static void run(struct rig *rig, int fetches)
{
    for (int each = 0; each < fetches; each++, rig->now_ms += 5) {
        fetch(rig);
        struct delivery delivery;
        for (int i = 0; i < PASSED_PER_FETCH && turns_next(&rig->turns, &delivery); i++) {
            rig->passed[delivery.stream_id]++;
            free(delivery.message);
        }
        turns_plan(&rig->turns, rig->now_ms);
    }
}

/* All partitions join, and the first few have a backlog. */
static void start(struct rig *rig, int backlogs)
{
    turns_init(&rig->turns, LIMIT_BYTES);
    for (int i = 0; i < PARTITIONS; i++)
        turns_join(&rig->turns, &rig->partitions[i]);
    for (int i = 0; i < backlogs; i++)
        rig->partitions[i].unfetched = ENDLESS;
}

TEST_WITH(rig, quiet_partition_is_served_within_a_few_fetches_at_any_moment)
{
    start(rig, QUIET);
    for (int sent = 1; sent <= 50; sent++) {
        rig->partitions[QUIET].unfetched = 1;
        run(rig, 3);
        assert_int_equal(rig->passed[QUIET], sent);
        run(rig, 3 + sent % 7);
    }
    assert_true(rig->peak_bytes < LIMIT_BYTES * 3 / 2 + 1024);
}

TEST_WITH(rig, backlogs_get_about_equal_shares)
{
    start(rig, PARTITIONS);
    run(rig, 3000);
    int64_t share = rig->turns.passed_count / PARTITIONS;
    assert_true(rig->turns.passed_count > 3000 * PASSED_PER_FETCH * 99 / 100);
    for (int i = 0; i < PARTITIONS; i++)
        assert_in_range(rig->passed[i], (uint64_t)share / 2, (uint64_t)share * 2);
}

TEST_WITH(rig, partition_that_yields_nothing_does_not_stop_the_others)
{
    start(rig, 2);
    run(rig, 100);
    rig->is_away[0] = rig->is_away[QUIET] = true;
    rig->partitions[QUIET].unfetched = 1;
    run(rig, 3000);
    assert_true(rig->passed[1] > 3000 * PASSED_PER_FETCH * 2 / 3);
}

TEST_WITH(rig, marks_do_not_pile_up)
{
    start(rig, 0);
    for (int64_t through_ms = 1; through_ms <= 100; through_ms++)
        turns_add(&rig->turns, &rig->partitions[0], (struct delivery){.mark = {1, through_ms}});
    struct delivery delivery;
    assert_true(turns_next(&rig->turns, &delivery));
    assert_int_equal(delivery.mark.through_ms, 100);
    assert_false(turns_next(&rig->turns, &delivery));
}
