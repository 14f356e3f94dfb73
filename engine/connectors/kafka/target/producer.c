#include "connectors/kafka/target/producer.h"

#include "base/list.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/table.h"
#include "message/headers.h"
#include "net/cutting.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    TOPICS_MAX = 1000,
    /* librdkafka looks for expired messages once a second. */
    EXPIRY_LEAD_MS = 1200,
    EXPIRY_MIN_MS = 1800
};

/* The target's `properties` may override these. */
static const struct kafka_property DEFAULTS[] = {
    {"enable.idempotence", "true"},
    {"partitioner", "murmur2"},
    /* Each group waits for its acknowledgement, so waiting to fill a batch only slows it. */
    {"linger.ms", "0"},
    {"retry.backoff.ms", "50"},
    /* The topic's own limit decides. Over 100 MiB, a broker by default hangs up without an answer. */
    {"message.max.bytes", "104000000"},
    {"allow.auto.create.topics", "false"},
    {"topic.metadata.propagation.max.ms", "0"},
    {0},
};

/* Settings refuses to load a file that changes these. */
static const struct kafka_property FIXED[] = {
    {"acks", "all"},
    {"socket.max.fails", "1"},
    {"sticky.partitioning.linger.ms", "0"},
    /* The route's concurrency and buffer are the bound. */
    {"queue.buffering.max.kbytes", "2147483647"},
    {0},
};

typedef int32_t partitioner_fn(const rd_kafka_topic_t *topic, const void *key, size_t key_size,
                               int32_t partition_count, void *topic_context, void *record_context);

/* A ticket stands for a request inside librdkafka, whose threads read it. So it may outlive the request. */
struct ticket {
    struct list link;
    void *request;
    partitioner_fn *partitioner;
    size_t placement_size;
    uint8_t placement[];
};

struct producer {
    rd_kafka_t *client;
    rd_kafka_queue_t *queue;
    rd_kafka_topic_t *topic; /* if it is always the same */
    struct producer_listener listener;
    partitioner_fn *partitioner;
    struct list tickets;
    struct table topics;
    ARRAY_OF(struct table_entry *) topic_entries;

    pthread_mutex_t lock; /* guards the next two, which librdkafka's threads use */
    ARRAY_OF(int) sockets;
    bool is_silent;
};

/* On librdkafka's threads. The socket does not block. */
static int on_connect(int socket, const struct sockaddr *address, int size, const char *broker, void *context)
{
    (void)broker;
    struct producer *producer = context;
    socket_discard_on_close(socket);
    pthread_mutex_lock(&producer->lock);
    int failure = ECONNABORTED;
    if (!producer->is_silent) {
        failure = connect(socket, address, (socklen_t)size) == 0 || errno == EINPROGRESS ? 0 : errno;
        *ARRAY_PUSH(producer->sockets) = socket;
    }
    pthread_mutex_unlock(&producer->lock);
    return failure;
}

/* On librdkafka's threads. */
static int on_close(int socket, void *context)
{
    struct producer *producer = context;
    pthread_mutex_lock(&producer->lock);
    for (size_t i = 0; i < producer->sockets.count; i++) {
        if (producer->sockets.items[i] == socket)
            producer->sockets.items[i] = producer->sockets.items[--producer->sockets.count];
    }
    pthread_mutex_unlock(&producer->lock);
    return close(socket);
}

/* On any thread. */
static int32_t on_partition(const rd_kafka_topic_t *topic, const void *key, size_t key_size,
                            int32_t partition_count, void *topic_context, void *record_context)
{
    (void)key, (void)key_size;
    const struct ticket *ticket = record_context;
    return ticket->partitioner(topic, ticket->placement, ticket->placement_size, partition_count,
                               topic_context, NULL);
}

static void ticket_free(struct ticket *ticket)
{
    list_remove(&ticket->link);
    free(ticket);
}

static void on_report(rd_kafka_t *client, const rd_kafka_message_t *record, void *context)
{
    (void)client;
    struct producer *producer = context;
    struct ticket *ticket = record->_private;
    void *request = ticket->request;
    ticket_free(ticket);
    producer->listener.report(request, record->err,
                              rd_kafka_message_status(record) != RD_KAFKA_MSG_STATUS_NOT_PERSISTED);
}

static void on_error(rd_kafka_t *client, int code, const char *reason, void *context)
{
    struct producer *producer = context;
    if (code == RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        return;
    /* The others can name a topic, which may have come from a message. */
    if (code != RD_KAFKA_RESP_ERR__TRANSPORT && code != RD_KAFKA_RESP_ERR__RESOLVE &&
        code != RD_KAFKA_RESP_ERR__SSL && code != RD_KAFKA_RESP_ERR__AUTHENTICATION)
        reason =
            rd_kafka_err2str(code == RD_KAFKA_RESP_ERR__FATAL ? rd_kafka_fatal_error(client, NULL, 0) : code);
    /* Without the timing, equal troubles read the same. */
    const char *timing = strstr(reason, " (after ");
    char *plain =
        string_format("%.*s", timing != NULL ? (int)(timing - reason) : (int)strlen(reason), reason);
    producer->listener.trouble(producer->listener.context, plain);
    free(plain);
}

rd_kafka_conf_t *producer_configure(const struct kafka_target_settings *kafka)
{
    rd_kafka_conf_t *configuration =
        kafka_configuration_new(kafka->brokers, DEFAULTS, &kafka->properties, FIXED);
    /* If librdkafka gives a message up before its deadline, the producer need not be discarded for it. */
    kafka_set_number(configuration, "message.timeout.ms",
                     max_i64(kafka->basics.timeout_ms - EXPIRY_LEAD_MS, EXPIRY_MIN_MS));
    return configuration;
}

/* Returns the hash that the property `partitioner` names. It never chooses at random. */
static partitioner_fn *configured_partitioner(const rd_kafka_conf_t *configuration)
{
    char name[32] = "";
    size_t size = sizeof name;
    (void)rd_kafka_conf_get(configuration, "partitioner", name, &size);
    if (strstr(name, "consistent") == name)
        return rd_kafka_msg_partitioner_consistent;
    return strstr(name, "fnv1a") == name ? rd_kafka_msg_partitioner_fnv1a : rd_kafka_msg_partitioner_murmur2;
}

static rd_kafka_conf_t *configure(struct producer *producer, const struct kafka_target_settings *settings,
                                  bool one_by_one)
{
    rd_kafka_conf_t *configuration = producer_configure(settings);
    if (one_by_one)
        kafka_set(configuration, "batch.num.messages", "1");
    producer->partitioner = configured_partitioner(configuration);
    rd_kafka_topic_conf_set_partitioner_cb(rd_kafka_conf_get_default_topic_conf(configuration), on_partition);
    rd_kafka_conf_set_opaque(configuration, producer);
    rd_kafka_conf_set_error_cb(configuration, on_error);
    rd_kafka_conf_set_dr_msg_cb(configuration, on_report);
    rd_kafka_conf_set_connect_cb(configuration, on_connect);
    rd_kafka_conf_set_closesocket_cb(configuration, on_close);
    return configuration;
}

bool producer_new(const struct kafka_target_settings *settings, bool one_by_one,
                  struct producer_listener listener, struct producer **created, struct error *error)
{
    struct producer *producer = NEW(struct producer);
    producer->listener = listener;
    list_init(&producer->tickets);
    pthread_mutex_init(&producer->lock, NULL);
    if (!kafka_open(RD_KAFKA_PRODUCER, configure(producer, settings, one_by_one), &producer->client, error)) {
        producer_free(producer);
        return false;
    }
    const uint64_t increment = 1;
    producer->queue = rd_kafka_queue_get_main(producer->client);
    rd_kafka_queue_io_event_enable(producer->queue, listener.wakeup, &increment, sizeof increment);
    /* A topic that is known from the start is looked up with the first connection. */
    if (!template_has_selector(&settings->topic_template))
        producer->topic = rd_kafka_topic_new(producer->client, settings->topic, NULL);
    *created = producer;
    return true;
}

void producer_silence(struct producer *producer)
{
    pthread_mutex_lock(&producer->lock);
    producer->is_silent = true;
    for (size_t i = 0; i < producer->sockets.count; i++)
        socket_cut(producer->sockets.items[i]);
    pthread_mutex_unlock(&producer->lock);
    rd_kafka_queue_io_event_enable(producer->queue, -1, NULL, 0);
}

void producer_free(struct producer *producer)
{
    if (producer->client != NULL) {
        rd_kafka_purge(producer->client, RD_KAFKA_PURGE_F_QUEUE | RD_KAFKA_PURGE_F_INFLIGHT);
        if (producer->topic != NULL)
            rd_kafka_topic_destroy(producer->topic);
        rd_kafka_queue_destroy(producer->queue);
        rd_kafka_destroy(producer->client);
    }
    LIST_EACH (ticket, &producer->tickets, struct ticket, link)
        free(ticket);
    for (size_t i = 0; i < producer->topic_entries.count; i++)
        free(producer->topic_entries.items[i]);
    free((void *)producer->topic_entries.items);
    table_deinit(&producer->topics);
    free(producer->sockets.items);
    pthread_mutex_destroy(&producer->lock);
    free(producer);
}

static void count_topic(struct producer *producer, struct bytes name)
{
    struct digest digest = digest_of(name);
    if (table_find(&producer->topics, &digest) != NULL)
        return;
    struct table_entry *entry = NEW(struct table_entry);
    entry->key = digest;
    table_insert(&producer->topics, entry);
    *ARRAY_PUSH(producer->topic_entries) = entry;
}

static rd_kafka_headers_t *headers_of(const struct record *record)
{
    rd_kafka_headers_t *headers = rd_kafka_headers_new(8);
    struct header header;
    for (struct reader rest = {.rest = buffer_bytes(&record->headers)}; headers_next(&rest, &header);)
        rd_kafka_header_add(headers, (const char *)header.name.data, (ssize_t)header.name.size,
                            header.value.data, (ssize_t)header.value.size);
    return headers;
}

rd_kafka_resp_err_t producer_send(struct producer *producer, const struct record *record, void *request)
{
    if (producer->topic == NULL)
        count_topic(producer, buffer_bytes(&record->topic));
    struct ticket *ticket = memory_resize(NULL, sizeof *ticket + record->placement.size, 1);
    *ticket = (struct ticket){
        .request = request, .partitioner = producer->partitioner, .placement_size = record->placement.size};
    memcpy(ticket->placement, record->placement.data, record->placement.size);
    list_append(&producer->tickets, &ticket->link);

    rd_kafka_headers_t *headers = headers_of(record);
    rd_kafka_resp_err_t code = rd_kafka_producev(
        producer->client, RD_KAFKA_V_TOPIC(buffer_string(&record->topic)),
        RD_KAFKA_V_MSGFLAGS(RD_KAFKA_MSG_F_COPY), RD_KAFKA_V_KEY(record->key.data, record->key.size),
        RD_KAFKA_V_VALUE((void *)record->value.data, record->value.size),
        RD_KAFKA_V_TIMESTAMP(record->timestamp_ms), RD_KAFKA_V_HEADERS(headers), RD_KAFKA_V_OPAQUE(ticket),
        RD_KAFKA_V_END);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        rd_kafka_headers_destroy(headers);
        ticket_free(ticket);
    }
    return code;
}

void producer_poll(struct producer *producer)
{
    do
        rd_kafka_poll(producer->client, 0);
    while (rd_kafka_queue_length(producer->queue) > 0);
}

bool producer_is_idle(const struct producer *producer)
{
    return list_is_empty(&producer->tickets);
}

bool producer_is_broken(const struct producer *producer)
{
    return rd_kafka_fatal_error(producer->client, NULL, 0) != RD_KAFKA_RESP_ERR_NO_ERROR;
}

bool producer_is_full(const struct producer *producer)
{
    return producer->topics.count >= TOPICS_MAX;
}
