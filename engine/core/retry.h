/* Decides what a failure means for a message: when it is tried again, or that it is not. It keeps no state,
 * so any thread may use it. The caller owns each failure. */
#pragma once

#include "core/outcome.h"
#include "core/policy.h"
#include "message/message.h"

enum verdict {
    VERDICT_TRANSIENT,
    VERDICT_OUTAGE, /* It is retried whatever `drain` is set to. Throttling counts as this too. */
    VERDICT_BLOCKED,
    VERDICT_SKIP /* the drain moves it to the history */
};

/* A message's record so far. */
struct tally {
    int32_t tries;    /* every request made */
    int32_t attempts; /* those that count towards retry.attempts */
};

struct failure {
    enum verdict verdict;
    struct tally tally;
    int64_t retry_ms; /* from now */
    int64_t doubt_ms; /* from now: the target may still apply the request, so the next message must wait */
    char *error;      /* one line of UTF-8 */
    char *response;   /* UTF-8, or NULL */
};

enum {
    RETRY_AFTER_MAX_MS = 60 * 60 * 1000,
    /* An answer to some groups may not be meant for all, so the whole route waits for less long. */
    ROUTE_RETRY_AFTER_MAX_MS = 60 * 1000,
    RETRY_ATTEMPTS_MAX = 1000000,
    BATCHED_TRIES_MAX = 10
};

/* `others_delivered` says that another group's request began after this message last failed, and
 * succeeded. */
struct failure *failure_new(const struct policy *policy, const struct message *message,
                            const struct outcome *outcome, struct tally before, bool others_delivered);
/* Makes the failure of a message that is blocked without a try. */
struct failure *failure_new_refusal(const char *reason);
void failure_free(struct failure *failure);

static inline bool failure_is_final(const struct failure *failure)
{
    return failure->verdict == VERDICT_BLOCKED || failure->verdict == VERDICT_SKIP;
}

/* The wait after so many attempts, without jitter. */
int64_t retry_backoff_ms(const struct retry_policy *retry, int32_t attempts);

/* A message that has failed goes alone, so that the next answer is its own. Being throttled is no such
 * failure, until it has happened so often that the message may be the cause. */
static inline bool tally_allows_batch(struct tally tally)
{
    return tally.attempts == 0 && tally.tries < BATCHED_TRIES_MAX;
}
