/* A `rabbit` is a connection to RabbitMQ. One thread owns it, and every call blocks for a bounded time. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

#if __has_include(<rabbitmq-c/amqp.h>)
#include <rabbitmq-c/amqp.h>
#else
#include <amqp.h>
#endif

/* The library's empty value may have no data, which to us would mean absent. */
static inline struct bytes bytes_of_amqp(amqp_bytes_t value)
{
    return value.len == 0 ? bytes_of_string("") : (struct bytes){value.bytes, value.len};
}

static inline amqp_bytes_t amqp_of_bytes(struct bytes value)
{
    return (amqp_bytes_t){value.size, (void *)value.data};
}

enum {
    RABBIT_CALL_TIMEOUT_MS = 15000,
    RABBIT_FRAME_BYTES = 131072, /* the broker may lower it */
    RABBIT_SHORT_BYTES_MAX = 255 /* of a name, a routing key or a property */
};

/* A message property whose value is a short string, and its place in amqp_basic_properties_t. */
struct text_property {
    const char *name;
    amqp_flags_t flag;
    size_t offset;
};

extern const struct text_property TEXT_PROPERTIES[9];

struct amqp_url {
    char *text; /* `parts` points into it. Release it with free(). */
    struct amqp_connection_info parts;
    bool is_sound;
};

struct amqp_url amqp_url_parse(const char *text);

struct rabbit {
    amqp_connection_state_t state; /* NULL while closed */
    bool broken;                   /* it must be closed and opened again */
    char address[300];             /* host and port */
    char user[RABBIT_SHORT_BYTES_MAX + 1];
};

MUST_CHECK bool rabbit_open(struct rabbit *rabbit, const char *url, int64_t heartbeat_ms,
                            const struct tls_settings *tls, struct error *error);
void rabbit_close(struct rabbit *rabbit);

/* These are the two halves of rabbit_open. If either fails, call rabbit_close. */
MUST_CHECK bool rabbit_connect(struct rabbit *rabbit, const char *url, const struct tls_settings *tls,
                               struct error *error);
MUST_CHECK bool rabbit_log_in(struct rabbit *rabbit, const char *url, int64_t heartbeat_ms,
                              struct error *error);

/* Judges the answer to the last call. After a failure the channel is closed, or the connection broken. */
MUST_CHECK bool rabbit_answered(struct rabbit *rabbit, amqp_channel_t channel, struct error *error);
/* Judges a status code of the library. */
MUST_CHECK bool rabbit_succeeded(struct rabbit *rabbit, int status, struct error *error);
/* Answers the broker's channel.close or connection.close, and says why it came. Returns false. */
bool rabbit_closed_by_broker(struct rabbit *rabbit, amqp_channel_t channel, const amqp_method_t *method,
                             struct error *error);

struct queue_counts {
    uint32_t ready;
    uint32_t consumers;
};

/* Creates nothing. The answer also shows that the broker has seen all that was sent on the channel before. */
MUST_CHECK bool rabbit_count(struct rabbit *rabbit, amqp_channel_t channel, const char *queue,
                             struct queue_counts *counts, struct error *error);
