/* Each queue's drop detector notices when it has dropped messages, as for a TTL, a length limit or a purge.
 *
 * AMQP tells a client neither those settings nor the drops. But the sum of the messages that we have received
 * and those that are ready can only grow, unless some have left another way. A new one hides a drop. */
#pragma once

#include "connectors/rabbitmq/connection.h"

/* It starts zeroed. */
struct drop_detector {
    uint32_t inherited; /* what the last owner left in the queue, until an answer has been compared with it */
    uint64_t expected;  /* the sum has been at least this */
    uint64_t candidate; /* the least sum of the answers since `candidate_since_ms` */
    int64_t candidate_since_ms;
    uint64_t last_tag; /* at the last answer */
    uint32_t ready;
    bool has_had_blank; /* an answer showed nothing at all, so none is believed until we subscribe */
    int64_t short_since_ms;
    bool has_reported;
};

/* Says how many messages the next answer should show at least. 0 means that nothing is known. */
void drop_detector_inherit(struct drop_detector *detector, uint32_t left_count);
/* Forgets the answers so far. Call it when a subscription ends, or an answer cannot be trusted. */
void drop_detector_reset(struct drop_detector *detector);
void drop_detector_note_subscription(struct drop_detector *detector);

/* Notes an answer that shows no consumer but ours. `last_tag` is that of the last delivery that has been
 * read, or 0. Once it is sure of a loss, one call returns the least number missing. All others return 0. */
uint64_t drop_detector_note(struct drop_detector *detector, struct queue_counts counts, int64_t asked_ms,
                            int64_t answered_ms, uint64_t last_tag);
/* Returns the least that the deliveries and the ready messages should add up to. */
uint64_t drop_detector_least_total(const struct drop_detector *detector);
/* Whether messages seem to be missing, and drop_detector_note has yet to report or to find them. */
bool drop_detector_suspects_loss(const struct drop_detector *detector);
