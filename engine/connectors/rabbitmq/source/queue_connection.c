#include "connectors/rabbitmq/source/queue_connection.h"

#include "base/numbers.h"
#include "base/system.h"

enum {
    RECONNECT_FIRST_MS = 50,
    RECONNECT_MAX_MS = 1000,
    HEARTBEATS_PER_INTERVAL = 4,
};

/* RabbitMQ sends a message's headers in one frame, whatever frame size was agreed, and adds headers of its
 * own such as x-death. The library sets aside address space for the largest frame, so the limit starts low.
 */
static const int FRAME_LIMITS_BYTES[] = {1 << 20, 32 << 20, 512 << 20};

bool queue_connection_open(struct queue_connection *connection, struct error *error)
{
    const struct rabbitmq_source_settings *settings = connection->settings;
    struct rabbit *rabbit = &connection->rabbit;
    if (!rabbit_open(rabbit, settings->url, settings->heartbeat_ms, &settings->tls, error))
        return false;
    connection->reconnect_ms = 0;
    int status = amqp_tune_connection(rabbit->state, amqp_get_channel_max(rabbit->state),
                                      FRAME_LIMITS_BYTES[connection->bad_frame_count],
                                      amqp_get_heartbeat(rabbit->state));
    return rabbit_succeeded(rabbit, status, error);
}

/* Sends channel.close or connection.close, and reads up to the answer. */
static bool request_close(struct rabbit *rabbit, amqp_channel_t channel, amqp_method_number_t id,
                          void *method, struct error *error)
{
    amqp_method_number_t answer_id =
        id == AMQP_CHANNEL_CLOSE_METHOD ? AMQP_CHANNEL_CLOSE_OK_METHOD : AMQP_CONNECTION_CLOSE_OK_METHOD;
    int64_t deadline_ms = system_now_ms() + RABBIT_CALL_TIMEOUT_MS;
    int status = amqp_send_method(rabbit->state, channel, id, method);
    while (status == AMQP_STATUS_OK) {
        int64_t left_ms = deadline_ms - system_now_ms();
        struct timeval patience = {left_ms / 1000, left_ms % 1000 * 1000};
        amqp_frame_t frame;
        amqp_maybe_release_buffers(rabbit->state);
        status = left_ms > 0 ? amqp_simple_wait_frame_noblock(rabbit->state, &frame, &patience)
                             : AMQP_STATUS_TIMEOUT;
        if (status != AMQP_STATUS_OK || frame.frame_type != AMQP_FRAME_METHOD)
            continue;
        amqp_method_number_t came = frame.payload.method.id;
        if (came == answer_id)
            return true;
        if (came == id || came == AMQP_CONNECTION_CLOSE_METHOD) {
            /* Both sides closed at once, so the channel's number is not safe to use again. */
            rabbit_closed_by_broker(rabbit, frame.channel, &frame.payload.method, error);
            rabbit->broken = true;
            return false;
        }
    }
    return rabbit_succeeded(rabbit, status, error);
}

bool queue_connection_close(struct queue_connection *connection)
{
    struct error error;
    amqp_connection_close_t close = {.reply_code = AMQP_REPLY_SUCCESS,
                                     .reply_text = amqp_cstring_bytes("OK")};
    bool is_agreed = queue_connection_is_open(connection) &&
                     request_close(&connection->rabbit, 0, AMQP_CONNECTION_CLOSE_METHOD, &close, &error);
    connection->rabbit.broken = connection->rabbit.state != NULL; /* so that it is not asked again */
    rabbit_close(&connection->rabbit);
    connection->reconnect_ms =
        min_i64(max_i64(connection->reconnect_ms * 2, RECONNECT_FIRST_MS), RECONNECT_MAX_MS);
    connection->next_connect_ms = system_now_ms() + connection->reconnect_ms;
    return is_agreed;
}

bool queue_connection_close_channel(struct queue_connection *connection, struct error *error)
{
    amqp_channel_close_t close = {.reply_code = AMQP_REPLY_SUCCESS, .reply_text = amqp_cstring_bytes("OK")};
    return request_close(&connection->rabbit, QUEUE_CHANNEL, AMQP_CHANNEL_CLOSE_METHOD, &close, error);
}

/* The library gives one status for a frame that is too large and for most that it cannot decode. */
static void note_bad_frame(struct queue_connection *connection)
{
    if ((size_t)connection->bad_frame_count + 1 < COUNT_OF(FRAME_LIMITS_BYTES))
        connection->bad_frame_count++;
    else
        connection->cannot_decode = true;
}

bool queue_connection_read(struct queue_connection *connection, amqp_frame_t *frame, struct error *error)
{
    struct rabbit *rabbit = &connection->rabbit;
    amqp_maybe_release_buffers_on_channel(rabbit->state, QUEUE_CHANNEL);
    int status = amqp_simple_wait_frame_noblock(rabbit->state, frame, &(struct timeval){0, 0});
    if (status == AMQP_STATUS_TIMEOUT) {
        frame->frame_type = 0;
        return true;
    }
    if (status == AMQP_STATUS_BAD_AMQP_DATA)
        note_bad_frame(connection);
    if (!rabbit_succeeded(rabbit, status, error))
        return false;
    if (frame->frame_type == AMQP_FRAME_METHOD && frame->payload.method.id == AMQP_CONNECTION_CLOSE_METHOD)
        return rabbit_closed_by_broker(rabbit, 0, &frame->payload.method, error);
    return true;
}

bool queue_connection_keep_alive(struct queue_connection *connection, struct error *error)
{
    int64_t now_ms = system_now_ms();
    if (now_ms < connection->next_heartbeat_ms)
        return true;
    connection->next_heartbeat_ms = now_ms + connection->settings->heartbeat_ms / HEARTBEATS_PER_INTERVAL;
    amqp_frame_t heartbeat = {.frame_type = AMQP_FRAME_HEARTBEAT};
    return rabbit_succeeded(&connection->rabbit, amqp_send_frame(connection->rabbit.state, &heartbeat),
                            error);
}
