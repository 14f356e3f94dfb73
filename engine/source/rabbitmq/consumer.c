/* The RabbitMQ source's thread: one connection, with a channel for each queue. */
#include "base/numbers.h"
#include "base/system.h"
#include "source/rabbitmq/check.h"
#include "source/rabbitmq/queue.h"

enum {
    TICK_MS = 250,
    RECONNECT_FIRST_MS = 50,
    RECONNECT_MAX_MS = 1000
};

struct consumer {
    struct source *source;
    const struct rabbitmq_source_settings *settings;
    struct instructions instructions;
    struct rabbit rabbit;
    struct queue *queues; /* the nth uses channel n + 1 */
    size_t queue_count;
    int64_t next_connect_ms;
    int64_t reconnect_ms;
    struct admission admission;
    struct deliveries batch;
};

static bool is_connected(const struct consumer *consumer)
{
    return consumer->rabbit.state != NULL && !consumer->rabbit.broken;
}

static void trouble(struct consumer *consumer, const struct error *error)
{
    source_trouble(consumer->source, "RabbitMQ at %s: %s", consumer->rabbit.address, error->message);
}

static void obey(struct consumer *consumer)
{
    source_receive(consumer->source, &consumer->instructions);
    for (size_t i = 0; i < consumer->instructions.commands.count; i++) {
        const struct stream_command *command = &consumer->instructions.commands.items[i];
        for (size_t q = 0; q < consumer->queue_count; q++) {
            if (consumer->queues[q].stream_id == command->stream_id)
                queue_obey(&consumer->queues[q], command);
        }
        free(command->acks.items);
    }
}

static void take_frame(struct consumer *consumer, const amqp_frame_t *frame)
{
    struct error error;
    if (frame->channel >= 1 && frame->channel <= consumer->queue_count) {
        queue_take_frame(&consumer->queues[frame->channel - 1], frame, &consumer->admission,
                         &consumer->batch);
    } else if (frame->frame_type == AMQP_FRAME_METHOD &&
               frame->payload.method.id == AMQP_CONNECTION_CLOSE_METHOD) {
        rabbit_closed_by_broker(&consumer->rabbit, 0, &frame->payload.method, &error);
        trouble(consumer, &error);
    }
}

/* Reads until nothing is left, in the library's buffers or the socket. The prefetch makes that end. It is
 * also what sends and checks heartbeats. */
static void read_frames(struct consumer *consumer)
{
    while (is_connected(consumer)) {
        struct error error;
        amqp_frame_t frame;
        int status = amqp_simple_wait_frame_noblock(consumer->rabbit.state, &frame, &(struct timeval){0, 0});
        if (status == AMQP_STATUS_TIMEOUT)
            break;
        if (!rabbit_succeeded(&consumer->rabbit, status, &error)) {
            trouble(consumer, &error);
            break;
        }
        take_frame(consumer, &frame);
        amqp_maybe_release_buffers_on_channel(consumer->rabbit.state, frame.channel);
        if (consumer->batch.count >= SOURCE_BATCH_MESSAGES)
            source_deliver(consumer->source, &consumer->batch);
    }
    source_deliver(consumer->source, &consumer->batch);
}

/* Returns when there is next something to do. */
static int64_t tend_queues(struct consumer *consumer)
{
    int64_t wake_ms = NEVER_MS;
    int64_t lag = 0;
    read_frames(consumer);
    for (size_t i = 0; i < consumer->queue_count && is_connected(consumer); i++) {
        struct queue *queue = &consumer->queues[i];
        wake_ms = min_i64(wake_ms, queue_tend(queue, consumer->instructions.subscribed));
        /* A call leaves the frames that came before its answer in the library, where poll cannot see them. */
        if (amqp_frames_enqueued(consumer->rabbit.state) || amqp_data_in_buffer(consumer->rabbit.state)) {
            read_frames(consumer);
            wake_ms = 0;
        }
        if (queue->state == QUEUE_LEASED)
            lag += queue->ready_count + (int64_t)(queue->acks.open.count - queue->acks.settled_count);
    }
    if (is_connected(consumer))
        amqp_maybe_release_buffers(consumer->rabbit.state);
    source_set_lag(consumer->source, lag);
    return wake_ms;
}

static void disconnect(struct consumer *consumer)
{
    rabbit_close(&consumer->rabbit);
    for (size_t i = 0; i < consumer->queue_count; i++)
        queue_lose(&consumer->queues[i]);
    source_set_lag(consumer->source, -1);
    consumer->next_connect_ms = system_now_ms() + consumer->reconnect_ms;
    consumer->reconnect_ms = min_i64(consumer->reconnect_ms * 2, RECONNECT_MAX_MS);
}

static void connect_if_due(struct consumer *consumer)
{
    const struct rabbitmq_source_settings *settings = consumer->settings;
    struct error error;
    if (consumer->rabbit.state != NULL || system_now_ms() < consumer->next_connect_ms)
        return;
    if (rabbit_open(&consumer->rabbit, settings->url, settings->heartbeat_ms, &settings->tls, &error)) {
        consumer->reconnect_ms = RECONNECT_FIRST_MS;
    } else {
        trouble(consumer, &error);
        disconnect(consumer);
    }
}

static void consume(struct consumer *consumer)
{
    for (obey(consumer); !consumer->instructions.stop; obey(consumer)) {
        if (consumer->instructions.withdrawn) {
            if (consumer->rabbit.state != NULL)
                disconnect(consumer);
            source_wait(consumer->source, -1, TICK_MS);
            continue;
        }
        connect_if_due(consumer);
        int64_t wake_ms = is_connected(consumer) ? tend_queues(consumer) : NEVER_MS;
        if (consumer->rabbit.broken)
            disconnect(consumer);
        bool connected = is_connected(consumer);
        int64_t wait_ms = (connected ? wake_ms : consumer->next_connect_ms) - system_now_ms();
        source_wait(consumer->source, connected ? amqp_get_sockfd(consumer->rabbit.state) : -1,
                    max_i64(min_i64(wait_ms, TICK_MS), 0));
    }
    /* The last acks, and a close that shows they have arrived. */
    for (size_t i = 0; i < consumer->queue_count && is_connected(consumer); i++) {
        read_frames(consumer);
        if (consumer->queues[i].closing && is_connected(consumer))
            queue_tend(&consumer->queues[i], false);
    }
    rabbit_close(&consumer->rabbit);
}

static void run(struct source *source, const struct route_settings *route, const struct log *log)
{
    const struct rabbitmq_source_settings *settings = &route->source.rabbitmq;
    struct consumer consumer = {
        .source = source,
        .settings = settings,
        .queues = memory_zeroed(settings->queues.count, sizeof(struct queue)),
        .queue_count = settings->queues.count,
        .reconnect_ms = RECONNECT_FIRST_MS,
        .admission = {.route = route},
    };
    for (size_t i = 0; i < consumer.queue_count; i++)
        consumer.queues[i] = (struct queue){.source = source,
                                            .rabbit = &consumer.rabbit,
                                            .name = settings->queues.items[i],
                                            .log = log,
                                            .settings = settings,
                                            .channel = (amqp_channel_t)(i + 1)};
    consume(&consumer);

    for (size_t i = 0; i < consumer.queue_count; i++)
        queue_deinit(&consumer.queues[i]);
    free(consumer.queues);
    free(consumer.batch.items);
    free(consumer.instructions.commands.items);
    admission_deinit(&consumer.admission);
}

static struct stream_traits traits(const struct route_settings *route)
{
    return (struct stream_traits){STREAM_QUEUE, route->source.rabbitmq.prefetch,
                                  route->source.rabbitmq.ack_within_ms};
}

const struct source_adapter RABBITMQ_SOURCE = {run, rabbit_check, traits};
