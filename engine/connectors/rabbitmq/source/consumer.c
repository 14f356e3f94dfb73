/* The RabbitMQ source's thread. It reads the queues in turn, and no faster than the mailbox is emptied: the
 * rest of what the broker has sent waits in the sockets, whatever the prefetch is. */
#include "base/numbers.h"
#include "base/system.h"
#include "connectors/rabbitmq/source/queue.h"

enum {
    TICK_MS = 250,
    /* Small, because a quiet queue's message waits behind all that is in the mailbox. The queues that have a
     * backlog share each batch equally. */
    BATCH_MESSAGES = 64,
    /* The part of the buffer for messages that have arrived in part. One message may exceed it. */
    PARTIAL_DIVISOR = 8
};

struct consumer {
    struct source *source;
    const struct route_settings *route;
    struct instructions instructions;
    struct queue *queues;
    size_t queue_count;
    size_t next_turn;
    int64_t busy_count; /* queues that had more to read after their last turn */
    struct admission admission;
    struct deliveries batch;
    size_t batch_bytes;
    ARRAY_OF(int) sockets; /* that have nothing to read, and are waited for */
};

static void follow_instructions(struct consumer *consumer)
{
    source_receive(consumer->source, &consumer->instructions);
    for (size_t i = 0; i < consumer->instructions.commands.count; i++) {
        const struct stream_command *command = &consumer->instructions.commands.items[i];
        for (size_t q = 0; q < consumer->queue_count; q++) {
            if (consumer->queues[q].stream_id == command->stream_id)
                queue_run_command(&consumer->queues[q], command, &consumer->batch);
        }
        free(command->acks.items);
    }
}

static bool batch_is_full(const struct consumer *consumer)
{
    return consumer->batch.count >= BATCH_MESSAGES || consumer->batch_bytes >= SOURCE_BATCH_BYTES;
}

/* A queue that is in the middle of a body may always finish it. */
static bool others_fill_the_room(const struct consumer *consumer, const struct queue *queue)
{
    if (assembly_partial_bytes(&queue->subscription.assembly) > 0)
        return false;
    uint64_t bytes = 0;
    for (size_t i = 0; i < consumer->queue_count; i++)
        bytes += assembly_partial_bytes(&consumer->queues[i].subscription.assembly);
    return bytes > (uint64_t)consumer->route->policy.buffer_bytes / PARTIAL_DIVISOR;
}

/* Returns whether it has read all that there was. */
static bool read_turn(struct consumer *consumer, struct queue *queue)
{
    struct deliveries *batch = &consumer->batch;
    size_t last_count = batch->count + 1 + (size_t)(BATCH_MESSAGES / max_i64(consumer->busy_count, 1));
    while (queue_connection_is_open(&queue->connection)) {
        if (queue_is_receiving(queue) && (batch->count >= last_count || batch_is_full(consumer)))
            return false;
        struct error error;
        amqp_frame_t frame;
        if (!queue_connection_read(&queue->connection, &frame, &error)) {
            queue_report(queue, error.message);
            break;
        }
        if (frame.frame_type == 0)
            break;
        size_t count = batch->count;
        queue_take_frame(queue, &frame, &consumer->admission, batch);
        for (; count < batch->count; count++) {
            if (batch->items[count].message != NULL)
                consumer->batch_bytes += message_size(batch->items[count].message);
        }
    }
    return true;
}

/* Gives each queue a turn, beginning behind the one that filled the last batch. Returns whether more is
 * waiting that there may be room for. */
static bool read_queues(struct consumer *consumer)
{
    int64_t busy_count = 0;
    size_t first = consumer->next_turn;
    consumer->sockets.count = 0;
    for (size_t i = 0; i < consumer->queue_count; i++) {
        size_t index = (first + i) % consumer->queue_count;
        struct queue *queue = &consumer->queues[index];
        bool was_full = batch_is_full(consumer);
        if (queue_is_receiving(queue) &&
            (!consumer->instructions.has_room || others_fill_the_room(consumer, queue)))
            subscription_defer(&queue->subscription);
        else if (!read_turn(consumer, queue))
            busy_count++;
        else if (queue_connection_is_open(&queue->connection))
            *ARRAY_PUSH(consumer->sockets) = amqp_get_sockfd(queue->connection.rabbit.state);
        if (!was_full && batch_is_full(consumer))
            consumer->next_turn = index + 1;
    }
    if (consumer->instructions.has_room)
        consumer->busy_count = busy_count;
    bool has_more = busy_count > 0 || consumer->batch.count > 0;
    source_deliver(consumer->source, &consumer->batch);
    consumer->batch_bytes = 0;
    return has_more;
}

/* Returns whether the broker agreed to it. */
static bool disconnect(struct queue *queue)
{
    struct queue_connection *connection = &queue->connection;
    bool is_agreed = queue_connection_close(connection);
    if (connection->cannot_decode)
        source_incident(
            queue->source, INCIDENT_READING_FAILS, queue->name,
            string_copy("the broker keeps sending a frame that cannot be decoded, and further tries "
                        "would use up the queue's delivery limit; move the first messages to another "
                        "queue"));
    connection->cannot_decode = false;
    queue_lose(queue);
    return is_agreed;
}

/* A broker that does not answer on one connection is not waited for on the others. */
static void disconnect_all(struct consumer *consumer)
{
    bool is_answering = true;
    for (size_t i = 0; i < consumer->queue_count; i++) {
        struct queue *queue = &consumer->queues[i];
        fault_clear(&queue->fault);
        if (queue->connection.rabbit.state == NULL)
            continue;
        queue->connection.rabbit.broken |= !is_answering;
        if (queue->closing && queue_connection_is_open(&queue->connection))
            queue_tend(queue, false); /* the last acks */
        is_answering = disconnect(queue);
    }
    source_set_health(consumer->source, &HEALTH_WITHOUT_FAULT);
}

/* After one failure the other queues wait too, since each try can take seconds. */
static void connect_if_due(struct consumer *consumer)
{
    int64_t not_before_ms = 0;
    for (size_t i = 0; i < consumer->queue_count; i++) {
        struct queue *queue = &consumer->queues[i];
        struct queue_connection *connection = &queue->connection;
        struct error error;
        connection->next_connect_ms = max_i64(connection->next_connect_ms, not_before_ms);
        if (connection->rabbit.state != NULL || system_now_ms() < connection->next_connect_ms ||
            queue_connection_open(connection, &error))
            continue;
        queue_report(queue, error.message);
        disconnect(queue);
        not_before_ms = connection->next_connect_ms;
    }
}

/* Returns when there is next something to do. */
static int64_t tend_queue(struct queue *queue, bool subscribed)
{
    struct queue_connection *connection = &queue->connection;
    struct error error;
    if (connection->rabbit.state == NULL)
        return connection->next_connect_ms;
    if (queue_connection_is_open(connection) && !queue_connection_keep_alive(connection, &error))
        queue_report(queue, error.message);
    bool was_receiving = queue_is_receiving(queue);
    int64_t wake_ms = queue_connection_is_open(connection) ? queue_tend(queue, subscribed) : 0;
    if (connection->rabbit.broken) {
        disconnect(queue);
        return 0;
    }
    /* A call leaves the frames that came with its answer in the library, where poll cannot see them. */
    amqp_connection_state_t state = connection->rabbit.state;
    if (!was_receiving && (amqp_frames_enqueued(state) || amqp_data_in_buffer(state)))
        return 0;
    amqp_maybe_release_buffers(state);
    return wake_ms;
}

static void tell_health(const struct consumer *consumer)
{
    struct health health = {0};
    for (size_t i = 0; i < consumer->queue_count; i++)
        queue_add_health(&consumer->queues[i], &health);
    if (fault_is_set(&health.source) || !health.has_streams)
        health.lag = -1;
    source_set_health(consumer->source, &health);
}

static void consume(struct consumer *consumer)
{
    for (follow_instructions(consumer); !consumer->instructions.stop; follow_instructions(consumer)) {
        if (consumer->instructions.withdrawn) {
            disconnect_all(consumer);
            source_deliver(consumer->source, &consumer->batch);
            source_wait(consumer->source, NULL, 0, TICK_MS);
            continue;
        }
        connect_if_due(consumer);
        int64_t wake_ms = read_queues(consumer) ? 0 : NEVER_MS;
        for (size_t i = 0; i < consumer->queue_count; i++)
            wake_ms = min_i64(wake_ms, tend_queue(&consumer->queues[i], consumer->instructions.subscribed));
        tell_health(consumer);
        source_wait(consumer->source, consumer->sockets.items, consumer->sockets.count,
                    max_i64(min_i64(wake_ms - system_now_ms(), TICK_MS), 0));
    }
    disconnect_all(consumer);
}

static void run(struct source *source, const struct route_settings *route, const struct log *log)
{
    const struct rabbitmq_source_settings *settings = rabbitmq_source_of(route);
    struct consumer consumer = {
        .source = source,
        .route = route,
        .queues = memory_zeroed(settings->queues.count, sizeof(struct queue)),
        .queue_count = settings->queues.count,
        .admission = {.chain.route = route},
    };
    for (size_t i = 0; i < consumer.queue_count; i++) {
        consumer.queues[i] = (struct queue){.source = source,
                                            .route = route,
                                            .name = settings->queues.items[i],
                                            .log = log,
                                            .connection.settings = settings};
        fault_set(&consumer.queues[i].fault, system_now_ms(),
                  "RabbitMQ has not answered yet for queue \"%s\"", settings->queues.items[i]);
    }
    consume(&consumer);

    free(consumer.queues);
    free(consumer.batch.items);
    free(consumer.sockets.items);
    free(consumer.instructions.commands.items);
    admission_deinit(&consumer.admission);
}

static bool check(const struct route_settings *route, struct error *warning, struct error *error)
{
    (void)warning;
    const struct rabbitmq_source_settings *settings = rabbitmq_source_of(route);
    struct rabbit rabbit = {0};
    bool ok = rabbit_open(&rabbit, settings->url, settings->heartbeat_ms, &settings->tls, error) ||
              error_hint(error, "check source.rabbitmq.url, and that the broker is running");
    if (ok) {
        amqp_channel_open(rabbit.state, 1);
        ok = rabbit_answered(&rabbit, 1, error);
    }
    for (size_t i = 0; ok && i < settings->queues.count; i++) {
        struct queue_counts counts;
        ok = rabbit_count(&rabbit, 1, settings->queues.items[i], &counts, error) ||
             error_hint(error, "Siding does not declare queues");
    }
    rabbit_close(&rabbit);
    return ok || error_prefix(error, "RabbitMQ at %s", rabbit.address);
}

static struct stream_traits traits(const struct route_settings *route)
{
    return (struct stream_traits){STREAM_QUEUE, rabbitmq_source_of(route)->prefetch,
                                  rabbitmq_source_of(route)->ack_within_ms};
}

const struct source_adapter RABBITMQ_SOURCE = {.run = run, .check = check, .traits = traits};
