/* These are the settings of `source.rabbitmq`. Once they are loaded, any thread may read them. */
#pragma once

#include "config/connector.h"

struct rabbitmq_source_settings {
    char *url; /* may hold a password */
    struct names queues;
    int32_t prefetch; /* per queue */
    int64_t heartbeat_ms;
    int64_t ack_within_ms; /* a message that has waited this long is parked, so that it can be acknowledged */
    int64_t recovery_wait_ms; /* for a queue that may have crashed to have a leader again */
    bool accepts_dropped_messages;
    bool accepts_mixed_priorities;
    struct tls_settings tls;
};

/* The route's source must be of this kind. */
static inline const struct rabbitmq_source_settings *rabbitmq_source_of(const struct route_settings *route)
{
    return route->source.settings;
}

extern const struct source_kind RABBITMQ_SOURCE_KIND;
extern const struct source_adapter RABBITMQ_SOURCE;
