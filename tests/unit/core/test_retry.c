#include "samples.h"

#include "core/retry.h"
#include "message/selector.h"

/* Fails once more, and checks what comes of it. Jitter may move the wait by a quarter. */
static void expect(const struct policy *policy, struct tally *tally, struct outcome outcome,
                   bool others_delivered, enum verdict verdict, int64_t retry_ms)
{
    struct failure *failure = failure_new(policy, &(struct message){0}, &outcome, *tally, others_delivered);
    assert_int_equal(failure->verdict, verdict);
    bool is_limit = retry_ms == policy->retry.max_backoff_ms || retry_ms == policy->probe_every_ms;
    assert_in_range(failure->retry_ms, is_limit ? retry_ms * 4 / 5 : retry_ms,
                    is_limit || retry_ms == RETRY_AFTER_MAX_MS ? retry_ms : retry_ms * 5 / 4);
    assert_int_equal(failure->tally.tries, tally->tries + 1);
    *tally = failure->tally;
    failure_free(failure);
}

TEST(transient_failures_back_off_until_the_attempts_run_out)
{
    struct tally tally = {0};
    expect(&SAMPLE_POLICY, &tally, TRANSIENT, false, VERDICT_TRANSIENT, 1000);
    expect(&SAMPLE_POLICY, &tally, TRANSIENT, false, VERDICT_TRANSIENT, 2000);
    expect(&SAMPLE_POLICY, &tally, TRANSIENT, false, VERDICT_BLOCKED, 0);
    assert_int_equal(tally.attempts, 3);
}

TEST(route_that_skips_does_so_wherever_another_would_block)
{
    struct policy policy = SAMPLE_POLICY;
    policy.retry.skips_exhausted = true;
    expect(&policy, &(struct tally){0}, PERMANENT, false, VERDICT_SKIP, 0);
    expect(&policy, &(struct tally){2, 2}, TRANSIENT, false, VERDICT_SKIP, 0);
    expect(&policy, &(struct tally){1, 1}, TRANSIENT, false, VERDICT_TRANSIENT, 2000);
}

static int32_t attempts_with_key(const char *key, size_t size)
{
    struct policy policy = SAMPLE_POLICY;
    struct error error;
    assert_true(selector_parse("key", (struct xml_namespaces){0}, &policy.retry.attempts_by, &error));
    struct message message = {.key = {(const uint8_t *)key, size}};
    struct tally tally = {0};
    for (bool is_final = false; !is_final;) {
        struct failure *failure = failure_new(&policy, &message, &TRANSIENT, tally, false);
        tally = failure->tally;
        is_final = failure_is_final(failure);
        failure_free(failure);
    }
    selector_free(policy.retry.attempts_by);
    return tally.attempts;
}

TEST(message_may_bring_its_own_attempts_and_a_doubtful_number_is_ignored)
{
    assert_int_equal(attempts_with_key("1", 1), 1);
    assert_int_equal(attempts_with_key("12", 2), 12);
    assert_int_equal(attempts_with_key("\0\0\0\5", 4), 5);
    assert_int_equal(attempts_with_key("5\0", 2), 3);
    assert_int_equal(attempts_with_key(NULL, 0), 3);
    static const char *const doubtful[] = {
        "", "0", "-1", "+5", " 5", "5x", "1.5", "1000001", "99999999999999999999"};
    for (size_t i = 0; i < COUNT_OF(doubtful); i++)
        assert_int_equal(attempts_with_key(doubtful[i], strlen(doubtful[i])), 3);
}

TEST(permanent_failure_blocks_at_once)
{
    expect(&SAMPLE_POLICY, &(struct tally){0}, PERMANENT, false, VERDICT_BLOCKED, 0);
}

TEST(waiting_behind_others_uses_up_no_attempt)
{
    struct tally tally = {.tries = 2, .attempts = 2};
    struct outcome waited = {.class = OUTCOME_OUTAGE, .summary = "timeout", .is_blameless = true};
    expect(&SAMPLE_POLICY, &tally, waited, true, VERDICT_OUTAGE, 4000);
    assert_int_equal(tally.attempts, 2);
}

TEST(back_off_stops_growing_at_its_limit)
{
    struct policy policy = SAMPLE_POLICY;
    policy.retry.attempts = INT32_MAX;
    expect(&policy, &(struct tally){5000, 5000}, TRANSIENT, false, VERDICT_TRANSIENT, 60000);
}

TEST(outage_alone_never_blocks_and_is_probed_promptly)
{
    struct policy policy = SAMPLE_POLICY;
    policy.retry.attempts = 1;
    struct tally tally = {0};
    expect(&policy, &tally, OUTAGE, false, VERDICT_OUTAGE, 1000);
    expect(&policy, &tally, OUTAGE, false, VERDICT_OUTAGE, 2000);
    expect(&policy, &tally, OUTAGE, false, VERDICT_OUTAGE, 4000);
    for (int i = 0; i < 720; i++)
        expect(&policy, &tally, OUTAGE, false, VERDICT_OUTAGE, 5000);
    assert_int_equal(tally.attempts, 1);
}

TEST(outage_of_one_message_uses_up_its_attempts)
{
    struct tally tally = {0};
    expect(&SAMPLE_POLICY, &tally, OUTAGE, false, VERDICT_OUTAGE, 1000);
    expect(&SAMPLE_POLICY, &tally, OUTAGE, true, VERDICT_OUTAGE, 2000);
    expect(&SAMPLE_POLICY, &tally, OUTAGE, true, VERDICT_BLOCKED, 0);
}

TEST(retry_after_delays_a_retry_up_to_an_hour)
{
    struct outcome outcome = OUTAGE;
    outcome.retry_after_ms = 10;
    expect(&SAMPLE_POLICY, &(struct tally){0}, outcome, false, VERDICT_OUTAGE, 1000);
    outcome.retry_after_ms = 7000;
    expect(&SAMPLE_POLICY, &(struct tally){0}, outcome, false, VERDICT_OUTAGE, 7000);
    outcome.retry_after_ms = INT64_MAX;
    expect(&SAMPLE_POLICY, &(struct tally){0}, outcome, false, VERDICT_OUTAGE, RETRY_AFTER_MAX_MS);
}

TEST(throttling_never_uses_an_attempt)
{
    struct policy policy = SAMPLE_POLICY;
    policy.retry.attempts = 1;
    policy.retry.skips_exhausted = true;
    struct tally tally = {0};
    expect(&policy, &tally, THROTTLED, true, VERDICT_OUTAGE, 25);
    tally.tries = 30;
    for (int i = 0; i < 100; i++)
        expect(&policy, &tally, THROTTLED, true, VERDICT_OUTAGE, policy.probe_every_ms);
    assert_int_equal(tally.attempts, 0);
}

TEST(messages_that_fail_together_are_retried_apart)
{
    struct policy policy = SAMPLE_POLICY;
    policy.retry.attempts = INT32_MAX;
    /* The first wait, and one at the limit. */
    for (int32_t tries = 0; tries <= 100; tries += 100) {
        int64_t shortest_ms = tries == 0 ? 1000 : 48000;
        int by_fifth[5] = {0};
        for (int offset = 0; offset < 500; offset++) {
            struct message message = sample_message('A', offset);
            struct failure *failure =
                failure_new(&policy, &message, &TRANSIENT, (struct tally){tries, tries}, false);
            assert_in_range(failure->retry_ms, shortest_ms, shortest_ms * 5 / 4);
            by_fifth[(failure->retry_ms - shortest_ms) * 5 / (shortest_ms / 4 + 1)]++;
            failure_free(failure);
        }
        for (size_t i = 0; i < COUNT_OF(by_fifth); i++)
            assert_in_range(by_fifth[i], 60, 140);
    }
}

TEST(any_response_becomes_a_one_line_reason)
{
    struct outcome outcome = PERMANENT;
    outcome.response = (struct bytes){(const uint8_t *)"no\nsuch\0\xff", 9};
    struct failure *failure =
        failure_new(&SAMPLE_POLICY, &(struct message){0}, &outcome, (struct tally){0}, false);
    assert_string_equal(failure->error, "HTTP 422: no such\uFFFD\uFFFD");
    assert_string_equal(failure->response, "no\nsuch\uFFFD\uFFFD");
    failure_free(failure);
}

TEST(fault_is_quoted_in_place_of_the_response)
{
    struct outcome outcome = PERMANENT;
    outcome.response = bytes_of_string("<Fault>no\nsuch</Fault>");
    outcome.fault = bytes_of_string("no\nsuch");
    struct failure *failure =
        failure_new(&SAMPLE_POLICY, &(struct message){0}, &outcome, (struct tally){0}, false);
    assert_string_equal(failure->error, "HTTP 422: no such");
    assert_string_equal(failure->response, "<Fault>no\nsuch</Fault>");
    failure_free(failure);
}
