/* The circuit breaker tells whether the target is away or only some groups fail. Flow control owns it, on the
 * route's thread.
 *
 * A run of failures looks the same in both cases, and only a request that succeeds tells them apart. So an
 * open breaker searches for one, within two budgets: probes limit what the target gets, and the search limits
 * how much of the backlog moves to the table so that the messages behind it can be seen. docs/failures.md
 * states the rule for users. */
#pragma once

#include "core/policy.h"
#include "core/send.h"

enum {
    BREAKER_STREAK = 10,           /* failures of the outage class in a row that open it */
    BREAKER_PARTIAL_STREAK = 5000, /* the same, while the target is known to fail only some groups */
    BREAKER_FIRST_PROBES = 128,    /* groups that have not failed and may be tried, in the first interval */
    BREAKER_PROBES = 16,           /* the same in each later one */
    BREAKER_FRESH_PROBES = 8,      /* of those, the ones that are kept for new arrivals */
    BREAKER_LONG_SEARCH_MESSAGES = 100000,
    BREAKER_LONG_SEARCH_BYTES = 256 * 1024 * 1024,
};

/* What is known since the target last gave an answer that was not an outage. */
struct breaker {
    bool open;
    int32_t streak;             /* counts only a message's first failure */
    int32_t unreachable_streak; /* counts every try */
    int64_t interval_ms;
    int64_t next_probe_ms; /* when the next interval begins */
    int64_t quiet_until_ms;

    bool parked_probe; /* the drain may try one message that has failed before */
    int32_t probes;
    bool has_probed;         /* in this interval */
    bool has_tried_accepted; /* a group whose last request was accepted has been sent as a probe, or failed */

    /* What the search has parked, against each of its two budgets. See breaker_count_search. */
    int64_t searched_messages;
    int64_t long_search_messages;
    int64_t long_search_bytes;
    /* Until then the search is reading through the backlog, so what arrives is not really new. */
    int64_t skimming_until_ms;

    /* An answer from the target clears all the members above, but not these. */
    struct breaker_memory {
        const struct policy *policy;
        int64_t search_messages; /* the budget for `searched_messages`, which the sequencer sets */
        int64_t answered_ms;
        bool has_accepted;
        int64_t relapse_until_ms; /* a request that begins before then and fails counts as a relapse */
        int32_t relapses;
        int64_t partial_until_ms; /* the target is known to fail only some groups */
    } memory;
};

void breaker_init(struct breaker *breaker, const struct policy *policy);
void breaker_tick(struct breaker *breaker, int64_t now_ms);

/* Here and below, `was_accepted` says that the target accepted the group's last request. */
void breaker_send_started(struct breaker *breaker, const struct send *send, bool was_accepted);
void breaker_send_ended(struct breaker *breaker, const struct send *send, const struct outcome *outcome,
                        bool was_accepted, int64_t now_ms);

/* Whether it is open, or would be if the target were not known to fail only some groups. */
bool breaker_sees_failures(const struct breaker *breaker);

/* The rest is for an open breaker. */

/* Returns how many groups that have not failed may be tried now. New arrivals (`is_fresh`) get more. */
int32_t breaker_probes(const struct breaker *breaker, bool is_fresh);
bool breaker_allows_probe(const struct breaker *breaker, bool was_accepted, bool is_fresh);

/* How many more messages may be parked untried, in order to reach those behind them. */
int64_t breaker_search_left(const struct breaker *breaker);
/* Counts parked messages against a budget. They use the long search's far larger one if their group has
 * failed, since they could not have been tried anyway. All others use it too while the target has accepted
 * some groups and has failed none of those. */
void breaker_count_search(struct breaker *breaker, int64_t messages, int64_t bytes, bool has_failed);
