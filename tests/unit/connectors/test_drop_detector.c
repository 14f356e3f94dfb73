#include "unit.h"

#include "connectors/rabbitmq/source/drop_detector.h"

struct watch {
    struct drop_detector detector;
    int64_t now_ms;
};

/* Notes the same answer once a second, and returns how many messages were reported missing. */
static uint64_t answer(struct watch *watch, int times, uint32_t ready, uint32_t consumers, uint64_t last_tag)
{
    uint64_t missing = 0;
    for (int i = 0; i < times; i++) {
        watch->now_ms += 1000;
        missing += drop_detector_note(&watch->detector, (struct queue_counts){ready, consumers},
                                      watch->now_ms, watch->now_ms, last_tag);
    }
    return missing;
}

TEST(deliveries_that_trail_the_counts_are_not_missing)
{
    struct watch watch = {0};
    uint64_t missing = answer(&watch, 3, 10000, 0, 0);
    for (uint32_t given = 100; given <= 10000; given += 100)
        missing += answer(&watch, 1, 10000 - given, 1, given - 90);
    missing += answer(&watch, 4, 0, 1, 9910);
    assert_int_equal(missing + answer(&watch, 20, 0, 1, 10000), 0);
}

TEST(counts_that_trail_the_deliveries_are_not_expected_twice)
{
    struct watch watch = {0};
    uint64_t missing = 0;
    for (uint32_t given = 100; given <= 10000; given += 100)
        missing += answer(&watch, 1, 10000 - given + 90, 1, given);
    assert_int_equal(missing + answer(&watch, 20, 0, 1, 10000), 0);
}

TEST(one_answer_from_an_old_state_is_not_expected)
{
    struct watch watch = {0};
    uint64_t missing = answer(&watch, 3, 0, 1, 500);
    missing += answer(&watch, 1, 400, 1, 500);
    assert_int_equal(missing + answer(&watch, 20, 0, 1, 500), 0);
}

TEST(suspicion_ends_when_the_messages_come_back_or_are_reported)
{
    for (uint32_t ready = 49; ready <= 50; ready++) {
        struct watch watch = {0};
        assert_int_equal(answer(&watch, 3, 50, 0, 0), 0);
        assert_int_equal(answer(&watch, 3, 40, 0, 0), 0);
        assert_true(drop_detector_suspects_loss(&watch.detector));
        assert_int_equal(answer(&watch, 9, ready, 0, 0), 50 - ready);
        assert_false(drop_detector_suspects_loss(&watch.detector));
    }
}

TEST(drop_is_reported_once)
{
    struct watch watch = {0};
    assert_int_equal(answer(&watch, 3, 50, 1, 10), 0);
    assert_int_equal(answer(&watch, 20, 20, 1, 33), 7);
    assert_int_equal(answer(&watch, 20, 0, 1, 33), 0);
}

TEST(blank_answer_counts_only_once_a_subscription_bears_it_out)
{
    for (uint64_t delivered = 0; delivered <= 5; delivered += 5) {
        struct watch watch = {0};
        assert_int_equal(answer(&watch, 3, 5, 0, 0), 0);
        assert_int_equal(answer(&watch, 20, 0, 0, 0), 0);
        assert_int_equal(answer(&watch, 2, 900, 0, 0), 0);
        assert_int_equal(answer(&watch, 20, 0, 1, delivered), 5 - delivered);
    }
}

TEST(count_that_the_last_owner_left_outlasts_a_reset)
{
    struct watch watch = {0};
    drop_detector_inherit(&watch.detector, 50);
    drop_detector_reset(&watch.detector);
    assert_int_equal(answer(&watch, 9, 40, 0, 0), 10);
}
