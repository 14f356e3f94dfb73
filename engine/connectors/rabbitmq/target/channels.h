/* These are the publishing thread's channels, each with at most one publication open. So a return, which has
 * no number, is always matched rightly, and when the broker closes a channel only one publication fails. */
#pragma once

#include "connectors/rabbitmq/target/outbox.h"
#include "connectors/rabbitmq/target/properties.h"

enum {
    CHANNELS_MAX = 256
};

enum channel_state {
    CHANNEL_CLOSED,
    CHANNEL_OPENING,
    CHANNEL_IDLE,
    CHANNEL_BUSY,
    CHANNEL_CLOSING
};

struct channel {
    enum channel_state state;
    struct publication *publication; /* while it is busy */
    bool is_returned;
};

/* items[n] is channel number n + 1. */
struct channels {
    struct rabbit *rabbit;
    struct outbox *outbox;
    struct properties properties;
    struct channel items[CHANNELS_MAX];
};

/* Each fails only if the connection is broken. */

/* Closes the channels whose publications were withdrawn, and opens more for those that wait. */
MUST_CHECK bool channels_tend(struct channels *channels, struct error *error);
/* Publishes one, if one waits and a channel is idle. */
MUST_CHECK bool channels_publish(struct channels *channels, bool *published, struct error *error);
MUST_CHECK bool channels_take_method(struct channels *channels, amqp_channel_t number,
                                     const amqp_method_t *method, struct error *error);

/* Call it when the connection is gone. Each open publication ends as an outage. */
void channels_lose(struct channels *channels, const char *summary, struct bytes response);
