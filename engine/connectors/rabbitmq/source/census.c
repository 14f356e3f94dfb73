#include "connectors/rabbitmq/source/census.h"

enum {
    /* A message that has left the count may still be on its way from a replica that lags. */
    PATIENCE_MS = 5000,
    /* A quorum queue's new leader can answer from an old state, with messages that have been delivered. */
    STEADY_MS = 1000
};

/* Only a sum that every answer has borne out for a while is expected from then on. */
static void raise_expectation(struct census *census, uint64_t least, int64_t asked_ms, int64_t answered_ms)
{
    if (least < census->candidate)
        census->candidate = least;
    if (census->candidate_since_ms != 0 && asked_ms - census->candidate_since_ms < STEADY_MS)
        return;
    if (census->candidate > census->expected)
        census->expected = census->candidate;
    census->candidate = least;
    census->candidate_since_ms = answered_ms;
}

/* An answer can overtake deliveries, or be overtaken by them. So a count is added to the deliveries at the
 * answer before it for the least that the sum can be, and to those at the answer after it for the most. */
uint64_t census_note(struct census *census, struct queue_counts counts, int64_t asked_ms, int64_t answered_ms,
                     uint64_t last_tag)
{
    /* A quorum queue with no leader also says "no message, no consumer", and then answers from old states. */
    if (counts.consumers == 0 && (census->has_had_blank || (counts.ready == 0 && census->expected > 0))) {
        census->has_had_blank = true;
        census->short_since_ms = 0;
        return 0;
    }
    uint64_t most = last_tag + census->ready;
    uint64_t missing = census->expected > most ? census->expected - most : 0;
    raise_expectation(census, census->last_tag + counts.ready, asked_ms, answered_ms);
    census->last_tag = last_tag;
    census->ready = counts.ready;

    if (missing == 0)
        census->short_since_ms = 0;
    else if (census->short_since_ms == 0)
        census->short_since_ms = answered_ms;
    if (missing == 0 || census->has_reported || asked_ms - census->short_since_ms < PATIENCE_MS)
        return 0;
    census->has_reported = true;
    return missing;
}

bool census_is_in_doubt(const struct census *census)
{
    return census->short_since_ms != 0 && !census->has_reported;
}
