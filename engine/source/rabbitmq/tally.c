#include "source/rabbitmq/tally.h"

enum {
    /* A message that has left the count may still be on its way from a replica that lags. */
    PATIENCE_MS = 5000
};

/* An answer can overtake deliveries, or be overtaken by them. So a count is added to the deliveries at the
 * answer before it for the least that the sum can be, and to those at the answer after it for the most. */
uint64_t tally_note(struct tally *tally, struct queue_counts counts, int64_t asked_ms, int64_t answered_ms,
                    uint64_t last_tag)
{
    /* A quorum queue with no leader also says "no message, no consumer", and then answers from old states. */
    if (counts.consumers == 0 && (tally->has_had_blank || (counts.ready == 0 && tally->expected > 0))) {
        tally->has_had_blank = true;
        tally->short_since_ms = 0;
        return 0;
    }
    uint64_t most = last_tag + tally->ready;
    uint64_t missing = tally->expected > most ? tally->expected - most : 0;
    if (tally->last_tag + counts.ready > tally->expected)
        tally->expected = tally->last_tag + counts.ready;
    tally->last_tag = last_tag;
    tally->ready = counts.ready;

    if (missing == 0)
        tally->short_since_ms = 0;
    else if (tally->short_since_ms == 0)
        tally->short_since_ms = answered_ms;
    if (missing == 0 || tally->has_reported || asked_ms - tally->short_since_ms < PATIENCE_MS)
        return 0;
    tally->has_reported = true;
    return missing;
}
