#include "unit.h"

#include "target/http/judgement.h"

static const struct http_target_settings TARGET = {0};
static const struct http_target_settings ENRICH = {.needs_answer = true};
static const struct answer TIMED_OUT = {.trouble = "timeout", .was_written = true};
static const struct answer REFUSED = {.trouble = "no answer: connection refused"};

/* Only the outcome's class and flags may be used. */
static struct outcome judge(const struct http_target_settings *http, struct answer answer)
{
    struct judgement judgement;
    judgement_init(&judgement, http, "POST", &answer);
    struct outcome outcome = judgement.outcome;
    judgement_deinit(&judgement);
    return outcome;
}

static struct answer with_status(long status)
{
    return (struct answer){.status = status, .was_written = true};
}

static void written_request_without_an_answer_is_in_doubt(void **state)
{
    (void)state;
    assert_true(judge(&TARGET, TIMED_OUT).is_in_doubt);
    assert_false(judge(&TARGET, TIMED_OUT).is_unreachable);
}

static void refused_connection_leaves_no_doubt(void **state)
{
    (void)state;
    assert_false(judge(&TARGET, REFUSED).is_in_doubt);
    assert_true(judge(&TARGET, REFUSED).is_unreachable);
}

static void only_a_gateways_failure_is_an_answer_in_doubt(void **state)
{
    (void)state;
    for (long status = 200; status < 600; status++)
        assert_int_equal(judge(&TARGET, with_status(status)).is_in_doubt,
                         status == 502 || status == 504 || status == 524);
}

static void enrich_applies_nothing_and_is_never_in_doubt(void **state)
{
    (void)state;
    assert_false(judge(&ENRICH, TIMED_OUT).is_in_doubt);
    assert_false(judge(&ENRICH, with_status(504)).is_in_doubt);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(written_request_without_an_answer_is_in_doubt),
        cmocka_unit_test(refused_connection_leaves_no_doubt),
        cmocka_unit_test(only_a_gateways_failure_is_an_answer_in_doubt),
        cmocka_unit_test(enrich_applies_nothing_and_is_never_in_doubt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
