/* The deliveries that are open on one channel, and which of them may be acknowledged. One ack can cover every
 * earlier delivery, so those that settle out of turn wait a moment for the ones before them. */
#pragma once

#include "base/memory.h"
#include "brokers/rabbitmq.h"

struct open_delivery {
    uint64_t tag;
    bool settled;
};

/* Starts zeroed. */
struct acks {
    ARRAY_OF(struct open_delivery) open; /* by tag */
    size_t settled_count;
};

void acks_deinit(struct acks *acks);
void acks_open(struct acks *acks, uint64_t tag);
void acks_settle(struct acks *acks, uint64_t tag);

/* Acknowledges the settled deliveries that come before the first unsettled one, or with `all` every one. */
MUST_CHECK bool acks_send(struct acks *acks, struct rabbit *rabbit, amqp_channel_t channel, bool all,
                          struct error *error);
