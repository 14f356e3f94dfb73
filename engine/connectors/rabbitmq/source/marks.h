/* This module makes a subscription's read marks from the queue's counts.
 *
 * A count leaves out the messages that the queue has just given to the channel, and these can arrive behind
 * the answer. They have all come by the next answer, so the counted messages are reckoned from there.
 *
 * Where a message can overtake others by its priority, the next deliveries need not be the counted ones. Only
 * an empty queue then makes a mark. */
#pragma once

#include "connectors/rabbitmq/connection.h"
#include "core/sequencer.h"

enum {
    /* A question that follows an answer sooner than this could overtake the deliveries too. */
    MARKS_SPACING_MS = 200
};

/* Starts zeroed, for each subscription. */
struct marks {
    int64_t since_ms;
    int64_t asked_ms; /* of the last answer, or 0 */
    int64_t answered_ms;
    uint32_t ready;
    struct read_mark pending;
    bool was_empty;   /* the queue was empty at the time of the pending mark */
    uint64_t due_tag; /* the delivery that completes it */
};

/* `last_tag` is that of the last delivery that has been read. */
void marks_note(struct marks *marks, struct queue_counts counts, int64_t asked_ms, int64_t answered_ms,
                uint64_t last_tag);
/* Returns a zeroed mark unless one is due. `has_priorities`: a delivery has had a priority above 0. */
struct read_mark marks_take(struct marks *marks, uint64_t last_tag, bool has_priorities);
