/* The Kafka source's thread: a member of the consumer group that fetches only what it holds the lease for. */
#include "base/bell.h"
#include "base/numbers.h"
#include "base/system.h"
#include "source/admission.h"
#include "source/kafka/client.h"
#include "source/kafka/out_of_range.h"
#include "source/kafka/partitions.h"
#include "source/kafka/read_ahead.h"
#include "source/kafka/record.h"

#include <syslog.h>
#include <unistd.h>

enum {
    TICK_MS = 250,
    COMMIT_EVERY_MS = 500,
    WATCH_EVERY_MS = 100,
    WATCH_REST_FACTOR = 20, /* on a slow link, it rests this many times as long as it took */
    RECREATE_AFTER_MS = 1000
};

struct consumer {
    struct source *source;
    const struct route_settings *route;
    const struct log *log;
    struct instructions instructions;
    int bell; /* librdkafka rings it */
    rd_kafka_queue_t *group_queue;
    struct partitions partitions;
    struct read_ahead read_ahead;
    int64_t next_commit_ms;
    int64_t next_start_ms;
    int64_t next_watch_ms;
    bool fatal;

    struct admission admission;
    struct buffer headers;
    struct deliveries batch;
    size_t batch_bytes;
};

static void trouble(struct consumer *consumer, const char *reason)
{
    source_trouble(consumer->source, "Kafka at %s: %s", consumer->route->source.kafka.brokers, reason);
}

/* On any of librdkafka's threads. Its errors also reach on_error, so only its warnings are news. */
static void on_log(const rd_kafka_t *client, int level, const char *facility, const char *message)
{
    const struct consumer *consumer = rd_kafka_opaque(client);
    log_write(consumer->log, level == LOG_WARNING ? LOG_LEVEL_WARNING : LOG_LEVEL_DEBUG, "kafka", "%s: %s",
              facility, message);
}

static void on_error(rd_kafka_t *client, int code, const char *reason, void *context)
{
    (void)client;
    struct consumer *consumer = context;
    consumer->fatal |= code == RD_KAFKA_RESP_ERR__FATAL;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        trouble(consumer, reason);
}

static void on_rebalance(rd_kafka_t *client, rd_kafka_resp_err_t code,
                         rd_kafka_topic_partition_list_t *assigned, void *context)
{
    struct consumer *consumer = context;
    if (code != RD_KAFKA_RESP_ERR__ASSIGN_PARTITIONS) {
        partitions_revoke(&consumer->partitions);
        rd_kafka_assign(client, NULL);
        return;
    }
    partitions_assign(&consumer->partitions, assigned);
    rd_kafka_topic_partition_list_t *none = rd_kafka_topic_partition_list_new(0);
    rd_kafka_assign(client, none);
    rd_kafka_topic_partition_list_destroy(none);
}

static void on_commit(rd_kafka_t *client, rd_kafka_resp_err_t code, rd_kafka_topic_partition_list_t *offsets,
                      void *context)
{
    (void)client;
    struct consumer *consumer = context;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && offsets != NULL)
        partitions_committed(&consumer->partitions, offsets);
}

static struct message *read_message(struct consumer *consumer, const rd_kafka_message_t *record)
{
    struct message draft = kafka_read_record(record, &consumer->headers);
    return admit(&consumer->admission, draft, BYTES_ABSENT);
}

static bool tells_of_damage(const rd_kafka_message_t *record)
{
    return record->rkt != NULL &&
           (record->err == RD_KAFKA_RESP_ERR__BAD_MSG || record->err == RD_KAFKA_RESP_ERR__BAD_COMPRESSION ||
            record->err == RD_KAFKA_RESP_ERR__NOT_IMPLEMENTED);
}

static void take_record(struct consumer *consumer, const rd_kafka_message_t *record)
{
    bool is_end = record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    bool is_out_of_range = record->err == RD_KAFKA_RESP_ERR__AUTO_OFFSET_RESET;
    bool is_damage = tells_of_damage(record);
    if (record->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end && !is_out_of_range && !is_damage) {
        consumer->fatal |= record->err == RD_KAFKA_RESP_ERR__FATAL;
        trouble(consumer, rd_kafka_message_errstr(record));
        return;
    }
    struct partition *partition =
        partitions_find(&consumer->partitions, rd_kafka_topic_name(record->rkt), record->partition);
    if (partition == NULL || partition->state != PARTITION_READING || partition->is_out_of_range ||
        partition->is_damaged)
        return;
    if (is_out_of_range) {
        out_of_range_note(&consumer->partitions, partition, record->offset);
        return;
    }
    if (is_damage) {
        source_trouble(consumer->source, "%s stops before a batch that cannot be read: %s", partition->name,
                       rd_kafka_message_errstr(record));
        partitions_set_damaged(&consumer->partitions, partition);
        return;
    }
    struct delivery delivery = {.stream_id = partition->stream_id, .end_offset = record->offset};
    if (!is_end) {
        delivery.message = read_message(consumer, record);
        consumer->batch_bytes += message_size(delivery.message);
    }
    partition->next_offset = is_end ? record->offset : record->offset + 1;
    partition->unread_from = max_i64(partition->unread_from, partition->next_offset);
    *ARRAY_PUSH(consumer->batch) = delivery;
}

/* Returns whether records may be left. */
static bool fetch(struct consumer *consumer)
{
    while (consumer->batch.count < SOURCE_BATCH_MESSAGES && consumer->batch_bytes < SOURCE_BATCH_BYTES) {
        rd_kafka_message_t *record = rd_kafka_consume_queue(consumer->partitions.records, 0);
        if (record == NULL)
            return false;
        take_record(consumer, record);
        if (read_ahead_take(&consumer->read_ahead, record->len) && fetchers_need_waking())
            partitions_wake_fetchers(&consumer->partitions);
        rd_kafka_message_destroy(record);
    }
    return true;
}

static void serve_group(struct consumer *consumer)
{
    /* A poll that only ran a callback returns nothing, though more may be waiting. */
    do {
        rd_kafka_message_t *record = rd_kafka_consumer_poll(consumer->partitions.client, 0);
        if (record != NULL) {
            take_record(consumer, record);
            rd_kafka_message_destroy(record);
        }
    } while (rd_kafka_queue_length(consumer->group_queue) > 0);
}

static void obey(struct consumer *consumer)
{
    source_receive(consumer->source, &consumer->instructions);
    for (size_t i = 0; i < consumer->instructions.commands.count; i++)
        partitions_obey(&consumer->partitions, &consumer->instructions.commands.items[i]);
}

static void watch_if_due(struct consumer *consumer)
{
    int64_t started_ms = system_now_ms();
    if (started_ms < consumer->next_watch_ms)
        return;
    partitions_watch(&consumer->partitions);
    int64_t now_ms = system_now_ms();
    consumer->next_watch_ms = now_ms + max_i64(WATCH_EVERY_MS, (now_ms - started_ms) * WATCH_REST_FACTOR);
}

static void start_fetching(struct consumer *consumer)
{
    struct error error;
    if (!out_of_range_resolve(&consumer->partitions, consumer->log, &error))
        trouble(consumer, error.message);
    if (!partitions_start(&consumer->partitions, &error)) {
        trouble(consumer, error.message);
        consumer->next_start_ms = system_now_ms() + TICK_MS;
    }
}

static void keep_house(struct consumer *consumer)
{
    int64_t now_ms = system_now_ms();
    if (now_ms >= consumer->next_start_ms)
        start_fetching(consumer);
    if (now_ms >= consumer->next_commit_ms) {
        watch_if_due(consumer);
        partitions_commit(&consumer->partitions);
        source_set_lag(consumer->source, partitions_lag(&consumer->partitions));
        consumer->next_commit_ms = system_now_ms() + COMMIT_EVERY_MS;
    }
}

static bool must_stay_away(const struct consumer *consumer)
{
    return consumer->instructions.stop || consumer->instructions.withdrawn;
}

static void consume(struct consumer *consumer)
{
    for (obey(consumer); !must_stay_away(consumer) && !consumer->fatal; obey(consumer)) {
        bell_silence(consumer->bell);
        serve_group(consumer);
        keep_house(consumer);
        bool more =
            consumer->instructions.has_room && rd_kafka_queue_length(consumer->partitions.records) > 0;
        if (more) {
            watch_if_due(consumer);
            more = fetch(consumer);
        }
        source_deliver(consumer->source, &consumer->batch);
        consumer->batch_bytes = 0;
        if (!more)
            source_wait(consumer->source, consumer->bell, TICK_MS);
    }
}

static void ring_on_news(struct consumer *consumer, rd_kafka_queue_t *queue)
{
    const uint64_t ring = 1;
    rd_kafka_queue_io_event_enable(queue, consumer->bell, &ring, sizeof ring);
}

static bool join(struct consumer *consumer, struct error *error)
{
    rd_kafka_conf_t *configuration = kafka_configure(consumer->route);
    rd_kafka_conf_set_opaque(configuration, consumer);
    rd_kafka_conf_set_log_cb(configuration, on_log);
    rd_kafka_conf_set_error_cb(configuration, on_error);
    rd_kafka_conf_set_rebalance_cb(configuration, on_rebalance);
    rd_kafka_conf_set_offset_commit_cb(configuration, on_commit);
    if (!kafka_client_new(configuration, &consumer->partitions.client, error))
        return false;
    rd_kafka_t *client = consumer->partitions.client;
    rd_kafka_poll_set_consumer(client);
    consumer->group_queue = rd_kafka_queue_get_consumer(client);
    consumer->partitions.records = rd_kafka_queue_new(client);
    ring_on_news(consumer, consumer->group_queue);
    ring_on_news(consumer, consumer->partitions.records);

    const struct names *topics = &consumer->route->source.kafka.topics;
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new((int)topics->count);
    for (size_t i = 0; i < topics->count; i++)
        rd_kafka_topic_partition_list_add(list, topics->items[i], RD_KAFKA_PARTITION_UA);
    rd_kafka_resp_err_t code = rd_kafka_subscribe(client, list);
    rd_kafka_topic_partition_list_destroy(list);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || error_set(error, "%s", rd_kafka_err2str(code));
}

static void leave(struct consumer *consumer)
{
    rd_kafka_t *client = consumer->partitions.client;
    if (client == NULL)
        return;
    /* Closing waits for the commits that are under way. */
    partitions_commit(&consumer->partitions);
    rd_kafka_consumer_close(client);
    partitions_revoke(&consumer->partitions);
    rd_kafka_queue_destroy(consumer->partitions.records);
    rd_kafka_queue_destroy(consumer->group_queue);
    rd_kafka_destroy(client);
    consumer->partitions.client = NULL;
    consumer->fatal = false;
}

static void run(struct source *source, const struct route_settings *route, const struct log *log)
{
    struct consumer consumer = {
        .source = source,
        .route = route,
        .log = log,
        .bell = bell_open(),
        .partitions = {.source = source, .consumer_group = route->source.kafka.consumer_group},
        .read_ahead = read_ahead_for(route->policy.buffer_bytes),
        .admission = {.route = route},
    };
    while (!consumer.instructions.stop) {
        struct error error;
        if (consumer.instructions.withdrawn)
            source_set_lag(source, -1);
        else if (join(&consumer, &error))
            consume(&consumer);
        else
            trouble(&consumer, error.message);
        leave(&consumer);
        if (!consumer.instructions.stop) {
            source_wait(source, -1, RECREATE_AFTER_MS);
            obey(&consumer);
        }
    }
    close(consumer.bell);
    admission_deinit(&consumer.admission);
    buffer_deinit(&consumer.headers);
    free(consumer.batch.items);
    free(consumer.instructions.commands.items);
}

static struct stream_traits traits(const struct route_settings *route)
{
    (void)route;
    return (struct stream_traits){.kind = STREAM_LOG};
}

const struct source_adapter KAFKA_SOURCE = {run, kafka_check, traits};
