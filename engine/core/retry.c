#include "core/retry.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "message/selector.h"

#include <ctype.h>
#include <math.h>

enum {
    ERROR_EXCERPT_BYTES = 200,
    THROTTLED_FIRST_MS = 25
};

int64_t retry_backoff_ms(const struct retry_policy *retry, int32_t attempts)
{
    double delay = (double)retry->backoff_ms * pow(retry->multiplier, attempts - 1);
    return delay < (double)retry->max_backoff_ms ? (int64_t)delay : retry->max_backoff_ms;
}

/* A number from 0 to 1 that differs from message to message, and from try to try. */
static double jitter_of(const struct message *message, int32_t tries)
{
    struct bytes parts[] = {{message->identity.bytes, sizeof message->identity.bytes},
                            {(const uint8_t *)&tries, sizeof tries}};
    struct digest digest = digest_of_parts(parts, COUNT_OF(parts));
    return (double)(digest.bytes[0] << 8 | digest.bytes[1]) / UINT16_MAX;
}

/* Jitter adds up to a quarter. Near the limit, where that would be cut off, it takes away instead. */
static int64_t jittered_ms(double delay_ms, int64_t limit_ms, double jitter)
{
    double longest_ms = fmin(delay_ms * 1.25, (double)limit_ms);
    return (int64_t)ceil(longest_ms * (0.8 + 0.2 * jitter) - 1e-6);
}

static int64_t backoff_ms(const struct retry_policy *retry, int32_t failures, int64_t limit_ms, double jitter)
{
    return jittered_ms((double)retry_backoff_ms(retry, failures), limit_ms, jitter);
}

static int64_t wait_ms(const struct policy *policy, const struct outcome *outcome, struct tally tally,
                       double jitter)
{
    const struct retry_policy *retry = &policy->retry;
    /* Tries that do not count slow down too, but only so far that a long outage still ends promptly. */
    int64_t probing_ms = min_i64(retry->max_backoff_ms, policy->probe_every_ms);
    int64_t wait_ms = backoff_ms(retry, tally.attempts, retry->max_backoff_ms, jitter);
    if (outcome->class == OUTCOME_OUTAGE)
        wait_ms = max_i64(wait_ms, backoff_ms(retry, tally.tries, probing_ms, jitter));
    /* pace.c slows the route as a whole. This wait is for a group that has a limit of its own. */
    if (outcome->class == OUTCOME_THROTTLED)
        wait_ms = jittered_ms(THROTTLED_FIRST_MS * pow(1.25, tally.tries - tally.attempts - 1),
                              policy->probe_every_ms, jitter);
    int64_t asked_ms = min_i64(outcome->retry_after_ms, RETRY_AFTER_MAX_MS);
    asked_ms += (int64_t)((double)asked_ms * jitter / 10);
    return max_i64(wait_ms, min_i64(asked_ms, RETRY_AFTER_MAX_MS));
}

static int32_t increment(int32_t count)
{
    return count < INT32_MAX - 1 ? count + 1 : count;
}

static void describe(struct failure *failure, const struct outcome *outcome)
{
    struct buffer excerpt = {0};
    struct buffer error = {0};
    text_append_line(&excerpt, outcome->fault.size > 0 ? text_prefix(outcome->fault, OUTCOME_FAULT_BYTES_MAX)
                                                       : text_prefix(outcome->response, ERROR_EXCERPT_BYTES));
    text_append_line(&error, bytes_of_string(outcome->summary));
    if (excerpt.size > 0)
        buffer_append_format(&error, ": %s", buffer_string(&excerpt));
    failure->error = string_copy(buffer_string(&error));
    buffer_deinit(&excerpt);
    buffer_deinit(&error);

    struct buffer response = {0};
    text_append_lines(&response, text_prefix(outcome->response, OUTCOME_RESPONSE_BYTES_MAX));
    failure->response = (char *)response.data;
}

/* The message's own number, if it has one that is in range. */
static int32_t attempts_allowed(const struct retry_policy *retry, const struct message *message)
{
    if (retry->attempts_by == NULL)
        return retry->attempts;
    struct buffer value = {0};
    struct buffer reason = {0};
    long own = 0;
    if (selector_evaluate(retry->attempts_by, message, &value, &reason) == SELECTION_VALUE) {
        char *end = NULL;
        own = strtol(buffer_string(&value), &end, 10);
        if (!isdigit((unsigned char)buffer_string(&value)[0]) || end != buffer_string(&value) + value.size)
            own = 0;
        /* A Java producer writes an int as four bytes. Four digits never start with a zero byte. */
        if (value.size == sizeof(uint32_t) && value.data[0] == 0)
            own = reader_u32(&(struct reader){.rest = buffer_bytes(&value)});
    }
    buffer_deinit(&value);
    buffer_deinit(&reason);
    return own >= 1 && own <= RETRY_ATTEMPTS_MAX ? (int32_t)own : retry->attempts;
}

struct failure *failure_new(const struct policy *policy, const struct message *message,
                            const struct outcome *outcome, struct tally before, bool others_delivered)
{
    REQUIRE(outcome->class != OUTCOME_SUCCESS);
    bool outage = outcome->class == OUTCOME_OUTAGE;
    bool throttled = outcome->class == OUTCOME_THROTTLED;
    bool counts = outage ? before.attempts > 0 && others_delivered && !outcome->is_blameless : !throttled;

    struct failure *failure = NEW(struct failure);
    failure->tally.tries = increment(before.tries);
    /* The first failure always shows as one attempt, though an outage alone never blocks. */
    failure->tally.attempts =
        counts || (outage && before.attempts == 0) ? increment(before.attempts) : before.attempts;
    failure->doubt_ms = outcome->is_in_doubt ? policy->retry.doubt_wait_ms : 0;
    describe(failure, outcome);

    if (outcome->class == OUTCOME_PERMANENT ||
        (counts && failure->tally.attempts >= attempts_allowed(&policy->retry, message))) {
        failure->verdict =
            policy->retry.skips_exhausted && !outcome->needs_person ? VERDICT_SKIP : VERDICT_BLOCKED;
        return failure;
    }
    failure->verdict = outage || throttled ? VERDICT_OUTAGE : VERDICT_TRANSIENT;
    failure->retry_ms = wait_ms(policy, outcome, failure->tally, jitter_of(message, failure->tally.tries));
    return failure;
}

struct failure *failure_new_refusal(const char *reason)
{
    struct failure *failure = NEW(struct failure);
    failure->verdict = VERDICT_BLOCKED;
    describe(failure, &(struct outcome){.summary = reason});
    return failure;
}

void failure_free(struct failure *failure)
{
    if (failure == NULL)
        return;
    free(failure->error);
    free(failure->response);
    free(failure);
}
