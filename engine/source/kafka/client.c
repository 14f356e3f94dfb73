#include "source/kafka/client.h"

#include "base/numbers.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    CHECK_TIMEOUT_MS = 5000,
    QUEUED_RECORD_OVERHEAD_BYTES = 400
};

/* The route's `properties` may override these. */
static const char *const DEFAULTS[][2] = {
    {"client.id", "siding"},
    {"session.timeout.ms", "10000"},
    {"heartbeat.interval.ms", "1000"},
    {"topic.metadata.refresh.interval.ms", "5000"},
    {"reconnect.backoff.max.ms", "2000"},
    {"fetch.wait.max.ms", "250"},
    {"fetch.max.bytes", "1048576"},
    {"socket.nagle.disable", "true"},
    {"socket.keepalive.enable", "true"},
    {"socket.timeout.ms", "15000"},
    /* Known from librdkafka 2.2. Before that, a full queue pauses fetching for a second. */
    {"fetch.queue.backoff.ms", "10"},
};

/* Settings refuses to load a file that sets these. */
static const char *const FIXED[][2] = {
    {"enable.auto.commit", "false"},       {"enable.auto.offset.store", "false"},
    {"auto.offset.reset", "earliest"},     {"enable.partition.eof", "true"},
    {"isolation.level", "read_committed"},
};

static void set(rd_kafka_conf_t *configuration, const char *name, const char *value)
{
    char ignored[256];
    (void)rd_kafka_conf_set(configuration, name, value, ignored, sizeof ignored);
}

static void set_number(rd_kafka_conf_t *configuration, const char *name, int64_t value)
{
    char text[24];
    (void)snprintf(text, sizeof text, "%" PRId64, value);
    set(configuration, name, text);
}

rd_kafka_conf_t *kafka_configure(const struct route_settings *route)
{
    const struct kafka_source_settings *kafka = &route->source.kafka;
    rd_kafka_conf_t *configuration = rd_kafka_conf_new();
    for (size_t i = 0; i < COUNT_OF(DEFAULTS); i++)
        set(configuration, DEFAULTS[i][0], DEFAULTS[i][1]);
    for (size_t i = 0; i < kafka->properties.count; i++)
        set(configuration, kafka->properties.items[i].name, kafka->properties.items[i].value);
    for (size_t i = 0; i < COUNT_OF(FIXED); i++)
        set(configuration, FIXED[i][0], FIXED[i][1]);
    set(configuration, "bootstrap.servers", kafka->brokers);
    set(configuration, "group.id", kafka->consumer_group);

    /* The read-ahead gets a quarter of the buffer for its records, and as much again for their bookkeeping.
     */
    int64_t share_bytes = route->policy.buffer_bytes / 4;
    set_number(configuration, "queued.max.messages.kbytes", min_i64(share_bytes / 1024, 2097151));
    set_number(configuration, "queued.min.messages",
               min_i64(share_bytes / QUEUED_RECORD_OVERHEAD_BYTES, 10000000));
    return configuration;
}

bool kafka_client_new(rd_kafka_conf_t *configuration, rd_kafka_t **client, struct error *error)
{
    char reason[512];
    *client = rd_kafka_new(RD_KAFKA_CONSUMER, configuration, reason, sizeof reason);
    if (*client != NULL)
        return true;
    rd_kafka_conf_destroy(configuration);
    return error_set(error, "%s", reason);
}

static void keep_error(rd_kafka_t *client, int code, const char *reason, void *context)
{
    (void)client;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        error_set(context, "%s", reason);
}

static bool check_topic(rd_kafka_t *client, const char *name, struct error *error)
{
    rd_kafka_topic_t *topic = rd_kafka_topic_new(client, name, NULL);
    if (topic == NULL)
        return error_set(error, "topic \"%s\": %s", name, rd_kafka_err2str(rd_kafka_last_error()));
    const struct rd_kafka_metadata *metadata = NULL;
    rd_kafka_resp_err_t code = rd_kafka_metadata(client, 0, topic, &metadata, CHECK_TIMEOUT_MS);
    rd_kafka_topic_destroy(topic);
    if (code != RD_KAFKA_RESP_ERR_NO_ERROR) {
        error_set(error, "%s", rd_kafka_err2str(code));
        rd_kafka_poll(client, 0); /* brings the connection's own, better, error */
        return error_hint(error, "check source.kafka.brokers and the security properties");
    }
    code = metadata->topic_cnt == 1 ? metadata->topics[0].err : RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART;
    rd_kafka_metadata_destroy(metadata);
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR)
        return true;
    error_set(error, "topic \"%s\": %s", name, rd_kafka_err2str(code));
    return error_hint(error, "Siding does not create topics");
}

bool kafka_check(const struct route_settings *route, struct error *warning, struct error *error)
{
    (void)warning;
    const struct kafka_source_settings *kafka = &route->source.kafka;
    rd_kafka_conf_t *configuration = kafka_configure(route);
    rd_kafka_conf_set_log_cb(configuration, NULL);
    rd_kafka_conf_set_error_cb(configuration, keep_error);
    rd_kafka_conf_set_opaque(configuration, error);
    rd_kafka_t *client = NULL;
    bool ok = kafka_client_new(configuration, &client, error);
    for (size_t i = 0; ok && i < kafka->topics.count; i++)
        ok = check_topic(client, kafka->topics.items[i], error);
    if (client != NULL)
        rd_kafka_destroy_flags(client, RD_KAFKA_DESTROY_F_NO_CONSUMER_CLOSE);
    return ok || error_prefix(error, "Kafka at %s", kafka->brokers);
}
