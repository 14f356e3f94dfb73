/* A subscription keeps its open deliveries here, and which of them may be acknowledged. One ack can cover
 * every earlier delivery, so those that settle out of order wait a moment for the ones before them.
 *
 * A quorum queue's channel delays acks while 32 earlier ones have yet to reach the queue's log, and discards
 * them if it is closed meanwhile. AMQP confirms no ack, so the recent ones are counted too. */
#pragma once

#include "base/memory.h"
#include "connectors/rabbitmq/connection.h"

struct open_delivery {
    uint64_t tag;
    bool settled;
};

/* Starts zeroed. Its subscription frees `open`. */
struct acks {
    ARRAY_OF(struct open_delivery) open; /* by tag */
    size_t settled_count;
    int64_t sent_ms;     /* when the last ack was sent */
    size_t recent_count; /* acks that were sent with no long gap between them */
};

void acks_open(struct acks *acks, uint64_t tag);
void acks_settle(struct acks *acks, uint64_t tag);

/* Acknowledges the settled deliveries that come before the first unsettled one, or with `all` every one. */
MUST_CHECK bool acks_send(struct acks *acks, struct rabbit *rabbit, amqp_channel_t channel, bool all,
                          struct error *error);

/* Whether the broker may be delaying acks, so that closing the channel would lose them. */
bool acks_may_be_delayed(const struct acks *acks);
