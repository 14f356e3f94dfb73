#include "connectors/rabbitmq/target/publisher.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "connectors/rabbitmq/target/channels.h"
#include "net/cutting.h"

#include <poll.h>

enum {
    TICK_MS = 250, /* the library sends heartbeats only while it is called */
    RECONNECT_MS = 100
};

struct publisher {
    struct outbox *outbox;
    char *url;
    struct tls_settings tls;
    int64_t heartbeat_ms;
    struct rabbit rabbit;
    struct channels channels;
    bool is_blocked;
    struct buffer close_reason; /* as the broker gave it, so it can quote a message */
    int64_t next_connect_ms;
};

/* Every open publication ends as an outage, and with `also_waiting` so does every waiting one. */
static void disconnect(struct publisher *publisher, const struct error *error, bool also_waiting)
{
    rabbit_close(&publisher->rabbit);
    outbox_set_socket(publisher->outbox, -1);
    char *summary = string_format("RabbitMQ at %s: %s", publisher->rabbit.address, error->message);
    channels_lose(&publisher->channels, summary, buffer_bytes(&publisher->close_reason));
    for (struct publication *next; also_waiting && (next = outbox_next(publisher->outbox)) != NULL;) {
        next->is_unreachable = true;
        outbox_answer(publisher->outbox, next, OUTCOME_OUTAGE, summary, BYTES_ABSENT);
    }
    free(summary);
    buffer_clear(&publisher->close_reason);
    publisher->is_blocked = false;
    publisher->next_connect_ms = system_now_ms() + RECONNECT_MS;
}

static bool connect_to_broker(struct publisher *publisher, struct error *error)
{
    struct rabbit *rabbit = &publisher->rabbit;
    outbox_set_obstacle(publisher->outbox, "still connecting");
    if (!rabbit_connect(rabbit, publisher->url, &publisher->tls, error))
        return false;
    socket_discard_on_close(amqp_get_sockfd(rabbit->state));
    if (!outbox_set_socket(publisher->outbox, amqp_get_sockfd(rabbit->state)) ||
        mailbox_is_closed(&publisher->outbox->waiting)) {
        rabbit->broken = true;
        return error_set(error, "no file descriptor is left");
    }
    if (!rabbit_log_in(rabbit, publisher->url, publisher->heartbeat_ms, error))
        return false;
    outbox_set_obstacle(publisher->outbox, NULL);
    return true;
}

static void take_block(struct publisher *publisher, const amqp_connection_blocked_t *blocked)
{
    struct buffer obstacle = {0};
    buffer_append_string(&obstacle, "the broker has blocked publishing: ");
    text_append_line(&obstacle, bytes_of_amqp(blocked->reason));
    outbox_set_obstacle(publisher->outbox, buffer_string(&obstacle));
    buffer_deinit(&obstacle);
    publisher->is_blocked = true;
}

static bool take_method(struct publisher *publisher, amqp_channel_t channel, const amqp_method_t *method,
                        struct error *error)
{
    switch (method->id) {
    case AMQP_CONNECTION_BLOCKED_METHOD:
        take_block(publisher, method->decoded);
        return true;
    case AMQP_CONNECTION_UNBLOCKED_METHOD:
        publisher->is_blocked = false;
        outbox_set_obstacle(publisher->outbox, NULL);
        return true;
    case AMQP_CONNECTION_CLOSE_METHOD:
        rabbit_closed_by_broker(&publisher->rabbit, 0, method, error);
        buffer_append_string(&publisher->close_reason, error->message);
        return error_set(error, "the broker closed the connection");
    default:
        return channels_take_method(&publisher->channels, channel, method, error);
    }
}

/* Reads until the library's buffers and the socket are empty. It ignores a returned message's content. */
static bool read_frames(struct publisher *publisher, struct error *error)
{
    struct rabbit *rabbit = &publisher->rabbit;
    for (;;) {
        amqp_frame_t frame;
        int status = amqp_simple_wait_frame_noblock(rabbit->state, &frame, &(struct timeval){0, 0});
        if (status == AMQP_STATUS_TIMEOUT)
            return true;
        if (!rabbit_succeeded(rabbit, status, error) ||
            (frame.frame_type == AMQP_FRAME_METHOD &&
             !take_method(publisher, frame.channel, &frame.payload.method, error)))
            return false;
        amqp_maybe_release_buffers_on_channel(rabbit->state, frame.channel);
    }
}

/* It reads before each write, so that it writes nothing to a broker that has said that it stopped reading. */
static bool work(struct publisher *publisher, struct error *error)
{
    for (bool published = true; published;) {
        published = false;
        if (!read_frames(publisher, error) ||
            (!publisher->is_blocked && !channels_publish(&publisher->channels, &published, error)))
            return false;
    }
    return channels_tend(&publisher->channels, error);
}

static void wait_for_news(const struct publisher *publisher)
{
    amqp_connection_state_t state = publisher->rabbit.state;
    struct pollfd sources[] = {{publisher->outbox->waiting.wakeup, POLLIN, 0},
                               {state != NULL ? amqp_get_sockfd(state) : -1, POLLIN, 0}};
    int64_t wait_ms = TICK_MS;
    if (state == NULL)
        wait_ms = mailbox_count(&publisher->outbox->waiting) == 0
                      ? -1
                      : max_i64(publisher->next_connect_ms - system_now_ms(), 0);
    else if (amqp_frames_enqueued(state) || amqp_data_in_buffer(state))
        wait_ms = 0;
    (void)poll(sources, COUNT_OF(sources), (int)wait_ms);
    wakeup_clear(publisher->outbox->waiting.wakeup);
}

static void publisher_free(struct publisher *publisher)
{
    outbox_release(publisher->outbox);
    properties_deinit(&publisher->channels.properties);
    buffer_deinit(&publisher->close_reason);
    free(publisher->url);
    free(publisher->tls.ca);
    free(publisher->tls.cert);
    free(publisher->tls.key);
    free(publisher);
}

static void *run(void *context)
{
    struct publisher *publisher = context;
    struct error error;
    while (!mailbox_is_closed(&publisher->outbox->waiting)) {
        if (publisher->rabbit.state == NULL && system_now_ms() >= publisher->next_connect_ms &&
            mailbox_count(&publisher->outbox->waiting) > 0 && !connect_to_broker(publisher, &error))
            disconnect(publisher, &error, true);
        if (publisher->rabbit.state != NULL && !work(publisher, &error))
            disconnect(publisher, &error, false);
        wait_for_news(publisher);
    }
    error_set(&error, "stopped");
    disconnect(publisher, &error, false);
    publisher_free(publisher);
    return NULL;
}

pthread_t publisher_start(const struct rabbitmq_target_settings *settings, struct outbox *outbox)
{
    struct publisher *publisher = NEW(struct publisher);
    publisher->outbox = outbox;
    publisher->url = string_copy(settings->url);
    publisher->tls = (struct tls_settings){string_copy(settings->tls.ca), string_copy(settings->tls.cert),
                                           string_copy(settings->tls.key)};
    publisher->heartbeat_ms = settings->heartbeat_ms;
    publisher->channels.rabbit = &publisher->rabbit;
    publisher->channels.outbox = outbox;
    properties_init(&publisher->channels.properties);
    return thread_start(run, publisher);
}
