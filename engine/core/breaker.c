#include "core/breaker.h"

#include "base/numbers.h"

enum {
    FIRST_PROBE_MS = 250,
    RELAPSE_MS = 2000,
    PARTIAL_MS = 60 * 1000,
    /* Once the search has used up its budget, each interval allows a few more messages. A queue then brings a
     * whole prefetch at once, and that debt is paid off within a bounded number of intervals. */
    SEARCH_MESSAGES_PER_INTERVAL = 16,
    SEARCH_DEBT_INTERVALS_MAX = 12,
};

void breaker_init(struct breaker *breaker, const struct policy *policy)
{
    *breaker = (struct breaker){
        .memory = {.policy = policy, .relapse_until_ms = INT64_MIN, .partial_until_ms = INT64_MIN}};
}

static bool is_unreachable(const struct breaker *breaker)
{
    return breaker->unreachable_streak >= BREAKER_STREAK;
}

static void schedule_probe(struct breaker *breaker, int64_t interval_ms, int64_t now_ms)
{
    breaker->interval_ms = min_i64(interval_ms, breaker->memory.policy->probe_every_ms);
    breaker->next_probe_ms = max_i64(now_ms + breaker->interval_ms, breaker->quiet_until_ms);
}

static void extend_search(struct breaker *breaker)
{
    int64_t budget = breaker->memory.search_messages;
    if (breaker->searched_messages >= budget)
        breaker->searched_messages =
            min_i64(breaker->searched_messages - SEARCH_MESSAGES_PER_INTERVAL,
                    budget + (int64_t)SEARCH_MESSAGES_PER_INTERVAL * (SEARCH_DEBT_INTERVALS_MAX - 2));
}

void breaker_tick(struct breaker *breaker, int64_t now_ms)
{
    if (!breaker->open || now_ms < breaker->next_probe_ms)
        return;
    bool is_first = breaker->interval_ms <= FIRST_PROBE_MS && !breaker->has_probed && !breaker->parked_probe;
    /* Any message shows whether an unreachable target is back, so more are read only if there was none to
     * try. */
    if (!is_unreachable(breaker) || (!is_first && !breaker->has_probed))
        extend_search(breaker);
    breaker->probes = is_unreachable(breaker) ? 1
                      : is_first              ? BREAKER_FIRST_PROBES
                                              : (int32_t)max_i64(breaker->probes, BREAKER_PROBES);
    breaker->parked_probe = true;
    breaker->has_probed = false;
    schedule_probe(breaker, breaker->interval_ms * 2, now_ms);
}

void breaker_send_started(struct breaker *breaker, const struct send *send, bool was_accepted)
{
    if (!breaker->open)
        return;
    breaker->has_probed = true;
    breaker->has_tried_accepted |= was_accepted;
    if (send->claim != NULL && (send->before.attempts > 0 || breaker->probes == 0))
        breaker->parked_probe = false;
    else if (breaker->probes > 0)
        breaker->probes--;
}

static void note_answer(struct breaker *breaker, enum outcome_class class, int64_t now_ms)
{
    if (breaker->open && class == OUTCOME_SUCCESS) {
        breaker->memory.relapse_until_ms = now_ms + RELAPSE_MS;
        breaker->memory.relapses = 0;
    }
    breaker->memory.answered_ms = now_ms;
    breaker->memory.has_accepted |= class == OUTCOME_SUCCESS;
    *breaker = (struct breaker){.memory = breaker->memory};
}

/* When a real outage ends, the requests that follow succeed. If they fail again at once, then it was the
 * groups that failed, and they may all be tried. */
static void note_first_failure(struct breaker_memory *memory, int64_t started_ms, int64_t now_ms)
{
    bool is_relapse =
        started_ms < memory->relapse_until_ms && started_ms >= memory->relapse_until_ms - RELAPSE_MS;
    if ((is_relapse && ++memory->relapses >= BREAKER_STREAK) || now_ms < memory->partial_until_ms)
        memory->partial_until_ms = now_ms + PARTIAL_MS;
}

static bool should_open(const struct breaker *breaker, int64_t now_ms)
{
    const struct breaker_memory *memory = &breaker->memory;
    bool is_partial = now_ms < memory->partial_until_ms && now_ms - memory->answered_ms < PARTIAL_MS;
    return is_unreachable(breaker) ||
           breaker->streak >= (is_partial ? BREAKER_PARTIAL_STREAK : BREAKER_STREAK);
}

static void note_outage(struct breaker *breaker, const struct send *send, const struct outcome *outcome,
                        int64_t now_ms)
{
    breaker->unreachable_streak =
        outcome->is_unreachable ? (int32_t)min_i64(breaker->unreachable_streak + 1, BREAKER_STREAK) : 0;
    /* A message that fails again says nothing new about the target. */
    bool is_first_failure = send->before.attempts == 0;
    if (is_first_failure) {
        breaker->streak += breaker->streak < BREAKER_PARTIAL_STREAK;
        note_first_failure(&breaker->memory, send->started_ms, now_ms);
    }
    if (outcome->retry_after_ms > 0 && (is_first_failure || outcome->is_unreachable || breaker->open))
        breaker->quiet_until_ms = max_i64(
            breaker->quiet_until_ms, now_ms + min_i64(outcome->retry_after_ms, ROUTE_RETRY_AFTER_MAX_MS));
    if (!breaker->open && should_open(breaker, now_ms)) {
        breaker->open = true;
        schedule_probe(breaker, FIRST_PROBE_MS, now_ms);
        if (is_unreachable(breaker))
            breaker->searched_messages = breaker->memory.search_messages;
    }
    /* The failures that show a relapse can end after those that have opened it again. */
    if (breaker->open && now_ms < breaker->memory.relapse_until_ms + breaker->memory.policy->send_timeout_ms)
        breaker->open = should_open(breaker, now_ms);
    if (breaker->open && now_ms < breaker->quiet_until_ms) {
        breaker->next_probe_ms = max_i64(breaker->next_probe_ms, breaker->quiet_until_ms);
        breaker->parked_probe = false;
        breaker->probes = 0;
    }
}

void breaker_send_ended(struct breaker *breaker, const struct send *send, const struct outcome *outcome,
                        bool was_accepted, int64_t now_ms)
{
    if (outcome->class != OUTCOME_OUTAGE) {
        note_answer(breaker, outcome->class, now_ms);
        return;
    }
    breaker->has_tried_accepted |= was_accepted;
    note_outage(breaker, send, outcome, now_ms);
}

bool breaker_sees_failures(const struct breaker *breaker)
{
    return breaker->open || breaker->streak >= BREAKER_STREAK;
}

int32_t breaker_probes(const struct breaker *breaker, bool is_fresh)
{
    return is_fresh || is_unreachable(breaker) ? breaker->probes
                                               : (int32_t)max_i64(breaker->probes - BREAKER_FRESH_PROBES, 0);
}

bool breaker_allows_probe(const struct breaker *breaker, bool was_accepted, bool is_fresh)
{
    /* If only new groups have failed, one that the target is known to accept need not wait for its turn. */
    return breaker_probes(breaker, is_fresh || was_accepted) > 0 ||
           (was_accepted && !breaker->has_tried_accepted && !is_unreachable(breaker));
}

int64_t breaker_search_left(const struct breaker *breaker)
{
    return max_i64(breaker->memory.search_messages - breaker->searched_messages, 0);
}

void breaker_count_search(struct breaker *breaker, int64_t messages, int64_t bytes, bool has_failed)
{
    bool suspects_groups = breaker->memory.has_accepted && !breaker->has_tried_accepted;
    if ((has_failed || suspects_groups) && !is_unreachable(breaker) &&
        breaker->long_search_messages < BREAKER_LONG_SEARCH_MESSAGES &&
        breaker->long_search_bytes < BREAKER_LONG_SEARCH_BYTES) {
        breaker->long_search_messages += messages;
        breaker->long_search_bytes += bytes;
    } else {
        breaker->searched_messages += messages;
    }
}
