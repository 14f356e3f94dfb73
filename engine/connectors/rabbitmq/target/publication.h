/* A publication is one message on its way to RabbitMQ. The route's loop makes it, and the outbox passes it to
 * the publishing thread and back. It borrows nothing, so it can outlive its send. */
#pragma once

#include "connectors/rabbitmq/target/settings.h"
#include "core/send.h"

enum publication_state {
    PUBLICATION_WAITING, /* in the outbox; nothing of it is written */
    PUBLICATION_TAKEN,   /* by the thread */
    PUBLICATION_ANSWERED /* back in the outbox */
};

struct publication {
    struct buffer exchange;
    struct buffer routing_key;
    struct buffer headers; /* and properties, in the format of headers.h */
    struct buffer body;
    enum delivery_mode delivery_mode;
    int64_t deadline_ms;
    /* These are the outcomes if the exchange is missing, and if no queue is bound for the routing key. */
    enum outcome_class without_exchange;
    enum outcome_class without_route;

    /* The outbox's lock guards these. */
    enum publication_state state;
    void *request;  /* NULL once nobody waits for the answer */
    int64_t serial; /* in the order of writing */

    /* The answer. */
    enum outcome_class class;
    bool is_in_doubt;    /* it was written, and no confirm came */
    bool is_unreachable; /* there was no connection to write it to */
    char *summary;
    struct buffer response;
};

/* Returns NULL if the message can never be sent, and appends to `reason` why, quoting nothing of it. */
struct publication *publication_new(const struct rabbitmq_target_settings *rabbitmq, const char *route_name,
                                    const struct send *send, struct buffer *reason);
void publication_free(struct publication *publication);
