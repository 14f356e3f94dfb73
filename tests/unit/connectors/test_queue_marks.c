#include "unit.h"

#include "connectors/rabbitmq/source/marks.h"

static void answer(struct marks *marks, int64_t asked_ms, uint32_t ready, uint64_t last_tag)
{
    marks_note(marks, (struct queue_counts){ready, 1}, asked_ms, asked_ms + 1, last_tag);
}

TEST(mark_waits_for_the_counted_messages_and_those_behind_the_answer)
{
    struct marks marks = {0};
    answer(&marks, 1000, 10, 5);
    assert_int_equal(marks_take(&marks, 5, false).through_ms, 0);
    answer(&marks, 1250, 10, 8);
    assert_int_equal(marks_take(&marks, 17, false).through_ms, 0);
    assert_int_equal(marks_take(&marks, 18, false).through_ms, 1000);
}

TEST(hasty_second_answer_makes_no_mark)
{
    struct marks marks = {0};
    answer(&marks, 1000, 0, 0);
    answer(&marks, 1010, 0, 0);
    assert_int_equal(marks_take(&marks, 0, false).through_ms, 0);
    answer(&marks, 1260, 0, 3);
    assert_int_equal(marks_take(&marks, 3, false).through_ms, 1000);
}

TEST(with_priorities_only_an_empty_queue_makes_a_mark)
{
    struct marks marks = {0};
    answer(&marks, 1000, 1, 0);
    answer(&marks, 1250, 1, 50);
    assert_int_equal(marks_take(&marks, 100, true).through_ms, 0);
    answer(&marks, 1500, 0, 101);
    assert_int_equal(marks_take(&marks, 101, true).through_ms, 0);
    answer(&marks, 1750, 0, 101);
    assert_int_equal(marks_take(&marks, 101, true).through_ms, 1500);
}

TEST(silence_or_a_wrong_count_of_consumers_starts_afresh)
{
    struct marks marks = {0};
    answer(&marks, 1000, 0, 0);
    marks_note(&marks, (struct queue_counts){0}, 1250, 1251, 0);
    answer(&marks, 1500, 0, 0);
    answer(&marks, 9000, 0, 0);
    assert_int_equal(marks_take(&marks, 0, false).through_ms, 0);
    answer(&marks, 9250, 0, 0);
    assert_int_equal(marks_take(&marks, 0, false).since_ms, 9001);
}
