#include "samples.h"

#include "core/answers.h"

static void end(struct answers *answers, char group, int32_t tries_before, const struct outcome *outcome)
{
    struct message message = sample_message(group, 0);
    struct send send = {.message = &message,
                        .before = {.tries = tries_before, .attempts = tries_before > 0},
                        .started_ms = group};
    answers_note(answers, &send, outcome);
}

TEST(delivery_wipes_out_the_failures_before_it)
{
    struct answers answers = {0};
    end(&answers, 'A', 0, &TRANSIENT);
    end(&answers, 'B', 0, &SUCCESS);
    assert_true(answers.has_delivered);
    assert_false(answers.has_failed);

    end(&answers, 'C', 0, &OUTAGE);
    end(&answers, 'D', 0, &PERMANENT);
    assert_true(answers.has_delivered);
    assert_int_equal(answers.since_ms, 'C');
    assert_int_equal(answers.last_class, OUTCOME_PERMANENT);
    assert_int_equal(answers.group_count, 2);
    assert_false(answers.groups[0].is_permanent);
    assert_true(answers.groups[1].is_permanent);
}

TEST(group_counts_once_and_only_while_its_failure_is_new)
{
    struct answers answers = {0};
    end(&answers, 'A', ANSWERS_TELLING_TRIES, &TRANSIENT);
    end(&answers, 'B', 0, &THROTTLED);
    assert_true(answers.has_failed);
    assert_int_equal(answers.group_count, 0);

    end(&answers, 'C', 0, &TRANSIENT);
    end(&answers, 'C', 1, &TRANSIENT);
    end(&answers, 'D', ANSWERS_TELLING_TRIES - 1, &TRANSIENT);
    assert_int_equal(answers.group_count, 2);

    for (const char *group = "EFGHIJ"; *group != '\0'; group++)
        end(&answers, *group, 0, &TRANSIENT);
    assert_int_equal(answers.group_count, ANSWERS_GROUPS_MAX);
}
