/* Each queue owns a connection, so that the backlog of one never lies in front of another's messages in the
 * same socket.
 *
 * The library keeps in memory every frame that arrives while it waits for an answer. So once the queue is
 * subscribed to, nothing may use the library's calls that wait, and closing is done by the functions here. */
#pragma once

#include "connectors/rabbitmq/connection.h"
#include "connectors/rabbitmq/source/settings.h"

enum {
    QUEUE_CHANNEL = 1
};

/* Starts zeroed but for `settings`. */
struct queue_connection {
    const struct rabbitmq_source_settings *settings;
    struct rabbit rabbit;
    int64_t next_connect_ms;
    int64_t reconnect_ms;
    int64_t next_heartbeat_ms;
    int bad_frame_count; /* the largest frame that it accepts grows with each */
    bool cannot_decode;  /* it broke on a frame that no larger limit would let through */
};

static inline bool queue_connection_is_open(const struct queue_connection *connection)
{
    return connection->rabbit.state != NULL && !connection->rabbit.broken;
}

MUST_CHECK bool queue_connection_open(struct queue_connection *connection, struct error *error);
/* Closes it if it is open, and sets the time of the next try. Returns whether the broker agreed. */
bool queue_connection_close(struct queue_connection *connection);
/* Closes the channel, and throws away the deliveries that arrive meanwhile. */
MUST_CHECK bool queue_connection_close_channel(struct queue_connection *connection, struct error *error);

/* Never waits. `frame` is valid until the next call, and has the type 0 if none has come. */
MUST_CHECK bool queue_connection_read(struct queue_connection *connection, amqp_frame_t *frame,
                                      struct error *error);
/* Sends a heartbeat if one is due. The library does so only while it is reading. */
MUST_CHECK bool queue_connection_keep_alive(struct queue_connection *connection, struct error *error);
