#include "connectors/rabbitmq/source/drop_detector.h"

enum {
    /* A message that has left the count may still be on its way from a replica that lags. */
    PATIENCE_MS = 5000,
    /* A quorum queue's new leader can answer from an old state, with messages that have been delivered. */
    STEADY_MS = 1000
};

void drop_detector_inherit(struct drop_detector *detector, uint32_t left_count)
{
    detector->inherited = left_count;
}

void drop_detector_reset(struct drop_detector *detector)
{
    *detector = (struct drop_detector){.inherited = detector->inherited};
}

void drop_detector_note_subscription(struct drop_detector *detector)
{
    detector->inherited = 0;
    if (detector->has_reported)
        drop_detector_reset(detector);
}

/* The expected sum rises only to what every answer has confirmed for a while. */
static void raise_expectation(struct drop_detector *detector, uint64_t least, int64_t asked_ms,
                              int64_t answered_ms)
{
    if (least < detector->candidate)
        detector->candidate = least;
    if (detector->candidate_since_ms != 0 && asked_ms - detector->candidate_since_ms < STEADY_MS)
        return;
    if (detector->candidate > detector->expected)
        detector->expected = detector->candidate;
    detector->candidate = least;
    detector->candidate_since_ms = answered_ms;
}

/* An answer can overtake deliveries, or be overtaken by them. So the sum's lower bound adds a count to the
 * deliveries at the previous answer, and its upper bound adds it to those at the next. */
uint64_t drop_detector_note(struct drop_detector *detector, struct queue_counts counts, int64_t asked_ms,
                            int64_t answered_ms, uint64_t last_tag)
{
    if (detector->inherited > 0)
        *detector = (struct drop_detector){.expected = detector->inherited, .ready = counts.ready};
    /* A quorum queue with no leader also says "no message, no consumer", and then answers from old states. */
    if (counts.consumers == 0 && (detector->has_had_blank || (counts.ready == 0 && detector->expected > 0))) {
        detector->has_had_blank = true;
        detector->short_since_ms = 0;
        return 0;
    }
    uint64_t most = last_tag + detector->ready;
    uint64_t missing = detector->expected > most ? detector->expected - most : 0;
    raise_expectation(detector, detector->last_tag + counts.ready, asked_ms, answered_ms);
    detector->last_tag = last_tag;
    detector->ready = counts.ready;

    if (missing == 0)
        detector->short_since_ms = 0;
    else if (detector->short_since_ms == 0)
        detector->short_since_ms = answered_ms;
    if (missing == 0 || detector->has_reported || asked_ms - detector->short_since_ms < PATIENCE_MS)
        return 0;
    detector->has_reported = true;
    return missing;
}

uint64_t drop_detector_least_total(const struct drop_detector *detector)
{
    return detector->has_reported ? 0 : detector->expected;
}

bool drop_detector_suspects_loss(const struct drop_detector *detector)
{
    return detector->short_since_ms != 0 && !detector->has_reported;
}
