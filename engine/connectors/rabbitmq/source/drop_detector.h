/* Notices that a queue has dropped messages, as it does for a TTL, a length limit or a purge.
 *
 * AMQP tells a client neither those settings nor the drops. But the messages that we have received and those
 * that are ready can only grow in sum, unless some have left another way. New messages hide as many drops. */
#pragma once

#include "connectors/rabbitmq/connection.h"

/* Starts zeroed, and is zeroed again whenever a subscription ends or an answer is amiss. */
struct drop_detector {
    uint64_t expected;  /* the sum has been at least this */
    uint64_t candidate; /* the least sum of the answers since `candidate_since_ms` */
    int64_t candidate_since_ms;
    uint64_t last_tag; /* at the last answer */
    uint32_t ready;
    bool has_had_blank; /* so no answer is believed until there is a subscription */
    int64_t short_since_ms;
    bool has_reported;
};

/* Notes an answer that shows no consumer but ours. `last_tag` is that of the last delivery that has been
 * read, or 0. Returns how many messages are missing at least, once: after that, and until then, it returns 0.
 */
uint64_t drop_detector_note(struct drop_detector *detector, struct queue_counts counts, int64_t asked_ms,
                            int64_t answered_ms, uint64_t last_tag);
/* Whether messages seem to be missing, and drop_detector_note has yet to report or to find them. */
bool drop_detector_is_in_doubt(const struct drop_detector *detector);
