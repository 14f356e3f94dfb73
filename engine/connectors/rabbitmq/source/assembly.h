/* Puts a delivery together from its frames: basic.deliver, the header, and the pieces of the body. */
#pragma once

#include "connectors/rabbitmq/connection.h"
#include "core/sequencer.h"
#include "stages/admission.h"

/* Each subscription has one, which starts zeroed. It copies frames, so the library may reuse its buffers. */
struct assembly {
    uint64_t tag;
    bool redelivered;
    uint8_t priority;
    int64_t return_count; /* how often a quorum queue has had the message back; 0 if the queue does not say */
    uint64_t body_size;
    int64_t timestamp_ms;
    struct buffer key;
    struct buffer headers;
    struct buffer body;
};

void assembly_deinit(struct assembly *assembly);

void assembly_begin(struct assembly *assembly, const amqp_basic_deliver_t *deliver);
/* Adds a header or body frame. Returns whether the delivery is complete. */
bool assembly_add(struct assembly *assembly, const amqp_frame_t *frame);
/* The size of a body that has arrived in part, or else 0. */
uint64_t assembly_partial_bytes(const struct assembly *assembly);
struct delivery assembly_finish(struct assembly *assembly, struct admission *admission, const char *queue);
