#include "unit.h"

#include "connectors/rabbitmq/source/vacancy.h"

enum {
    WAIT_MS = 5000
};

static const struct queue_counts BLANK = {0};
static const struct queue_counts BACKLOG = {.ready = 7};
static const struct queue_counts READ = {.consumers = 1};

/* Notes a prompt answer, and returns whether it is now safe to subscribe. */
static bool answer(struct vacancy *vacancy, struct queue_counts counts, int64_t now_ms)
{
    vacancy_note(vacancy, counts, now_ms - 1, now_ms);
    return vacancy_has_lasted(vacancy, WAIT_MS, now_ms);
}

TEST(first_answers_may_be_from_an_old_state)
{
    struct vacancy vacancy = {0};
    assert_false(answer(&vacancy, BACKLOG, 10000));
    assert_true(vacancy_has_lasted(&vacancy, 0, 10000));
    assert_false(answer(&vacancy, BACKLOG, 14999));
    assert_true(answer(&vacancy, BACKLOG, 15000));
    assert_false(answer(&vacancy, READ, 16000));
}

TEST(consumer_that_is_seen_to_leave_a_backlog_costs_no_wait)
{
    struct vacancy vacancy = {0};
    assert_false(answer(&vacancy, READ, 10000));
    assert_true(answer(&vacancy, BACKLOG, 20000));
}

TEST(queue_that_turns_blank_may_have_lost_its_leader)
{
    struct vacancy vacancy = {0};
    assert_false(answer(&vacancy, READ, 10000));
    assert_false(answer(&vacancy, BLANK, 20000));
    assert_false(answer(&vacancy, BLANK, 24000));
    assert_true(answer(&vacancy, BLANK, 25000));
}

TEST(slow_blank_answer_is_the_broker_giving_up)
{
    struct vacancy vacancy = {0};
    assert_false(answer(&vacancy, BLANK, 10000));
    assert_false(vacancy_note(&vacancy, BLANK, 20000, 20250));
    assert_false(vacancy_has_lasted(&vacancy, 0, 20250));
    assert_false(answer(&vacancy, BLANK, 25249));
    assert_true(answer(&vacancy, BLANK, 25250));
    assert_true(vacancy_note(&vacancy, BACKLOG, 26000, 27000));
}

TEST(blank_answers_do_not_vouch_for_the_state_that_follows)
{
    struct vacancy vacancy = {0};
    assert_false(answer(&vacancy, BLANK, 10000));
    assert_false(answer(&vacancy, BACKLOG, 14900));
    assert_false(answer(&vacancy, BACKLOG, 19899));
    assert_true(answer(&vacancy, BACKLOG, 19900));
}

TEST(messages_that_come_and_expire_do_not_put_it_off_for_ever)
{
    struct vacancy vacancy = {0};
    for (int second = 0; second < 7; second++)
        assert_false(answer(&vacancy, second % 2 == 0 ? BLANK : BACKLOG, 10000 + second * 1000));
    assert_true(answer(&vacancy, BACKLOG, 17000));
}
