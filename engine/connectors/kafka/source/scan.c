#include "connectors/kafka/source/scan.h"

#include "base/memory.h"
#include "base/system.h"
#include "connectors/kafka/source/client.h"
#include "connectors/kafka/source/questions.h"
#include "connectors/kafka/source/read_ahead.h"
#include "connectors/kafka/source/settings.h"
#include "connectors/kafka/source/spring.h"

enum {
    SCAN_TIMEOUT_MS = 15000,
    SILENCE_MAX_MS = 60000,
    POLL_MS = 200,
};

struct scan {
    const char *topic;
    const struct names *route_topics;
    rd_kafka_t *client;
    struct error trouble; /* the connection's last, which says more than a timeout does */
    int64_t *ends;        /* by partition; -1 once it has been read */
    int32_t partition_count;
    int32_t unread_count;
    int64_t progress_ms;
    struct buffer headers;
};

static void keep_trouble(rd_kafka_t *client, int code, const char *reason, void *context)
{
    (void)client;
    if (code != RD_KAFKA_RESP_ERR__ALL_BROKERS_DOWN)
        error_set(&((struct scan *)context)->trouble, "%s", reason);
}

static bool fail(struct scan *scan, rd_kafka_resp_err_t code, struct error *error)
{
    rd_kafka_poll(scan->client, 0);
    if (code == RD_KAFKA_RESP_ERR_UNKNOWN_TOPIC_OR_PART) {
        error_set(error, "there is no such topic");
        return error_hint(error, "Spring names it TOPIC-dlt, or TOPIC.DLT before Spring Kafka 3.3");
    }
    bool has_trouble = scan->trouble.message[0] != '\0';
    return error_set(error, "%s%s%s", rd_kafka_err2str(code), has_trouble ? "; " : "", scan->trouble.message);
}

static bool start_reading(struct scan *scan, struct error *error)
{
    rd_kafka_resp_err_t code =
        ask_partition_count(scan->client, scan->topic, SCAN_TIMEOUT_MS, &scan->partition_count);
    scan->ends = memory_zeroed((size_t)scan->partition_count, sizeof *scan->ends);
    rd_kafka_topic_partition_list_t *list = rd_kafka_topic_partition_list_new(scan->partition_count);
    for (int32_t i = 0; i < scan->partition_count && code == RD_KAFKA_RESP_ERR_NO_ERROR; i++) {
        int64_t first = 0;
        code = rd_kafka_query_watermark_offsets(scan->client, scan->topic, i, &first, &scan->ends[i],
                                                SCAN_TIMEOUT_MS);
        if (first < scan->ends[i])
            rd_kafka_topic_partition_list_add(list, scan->topic, i)->offset = first;
        else
            scan->ends[i] = -1;
    }
    scan->unread_count = list->cnt;
    if (code == RD_KAFKA_RESP_ERR_NO_ERROR && list->cnt > 0)
        code = rd_kafka_assign(scan->client, list);
    rd_kafka_topic_partition_list_destroy(list);
    return code == RD_KAFKA_RESP_ERR_NO_ERROR || fail(scan, code, error);
}

/* The last offsets may be gaps or transaction markers, so a later record or the log's end counts too. */
static bool on_record(struct scan *scan, const rd_kafka_message_t *record, scan_fn *take, void *context,
                      struct error *error)
{
    bool is_end = record->err == RD_KAFKA_RESP_ERR__PARTITION_EOF;
    /* The right to the consumer group is not needed. */
    if (record->err == RD_KAFKA_RESP_ERR_GROUP_AUTHORIZATION_FAILED)
        return true;
    if (record->err != RD_KAFKA_RESP_ERR_NO_ERROR && !is_end)
        return fail(scan, record->err, error);
    if (record->partition < 0 || record->partition >= scan->partition_count ||
        scan->ends[record->partition] < 0)
        return true;
    int64_t *end = &scan->ends[record->partition];
    bool ok = true;
    if (!is_end && record->offset < *end) {
        struct message draft = kafka_read_record(record, &scan->headers);
        ok = spring_pass_on(&draft, scan->route_topics, take, context, error);
    }
    if (is_end || record->offset + 1 >= *end) {
        *end = -1;
        scan->unread_count--;
    }
    scan->progress_ms = system_now_ms();
    return ok;
}

static bool read_all(struct scan *scan, scan_fn *take, void *context, struct error *error)
{
    bool ok = true;
    for (scan->progress_ms = system_now_ms(); ok && scan->unread_count > 0;) {
        rd_kafka_poll(scan->client, 0);
        rd_kafka_message_t *record = rd_kafka_consumer_poll(scan->client, POLL_MS);
        if (record != NULL) {
            ok = on_record(scan, record, take, context, error);
            rd_kafka_message_destroy(record);
        }
        if (ok && system_now_ms() - scan->progress_ms > SILENCE_MAX_MS)
            ok = fail(scan, RD_KAFKA_RESP_ERR__TIMED_OUT, error);
    }
    return ok;
}

bool kafka_scan(const struct route_settings *route, const char *topic, scan_fn *take, void *context,
                struct error *error)
{
    struct scan scan = {topic, .route_topics = route->source.streams};
    rd_kafka_conf_t *configuration = kafka_configure(route);
    /* Retention may overtake the scan. It assigns only once, so librdkafka can be left to catch up. */
    kafka_set(configuration, "auto.offset.reset", "earliest");
    /* Nothing else reads ahead here, and nothing wakes the fetchers, so librdkafka's queue is longer. */
    struct read_ahead read_ahead = read_ahead_for(route->policy.buffer_bytes);
    read_ahead_configure(read_ahead_in_library(read_ahead), configuration);
    rd_kafka_conf_set_error_cb(configuration, keep_trouble);
    rd_kafka_conf_set_opaque(configuration, &scan);
    bool ok = kafka_open(RD_KAFKA_CONSUMER, configuration, &scan.client, error) &&
              start_reading(&scan, error) && read_all(&scan, take, context, error);
    if (scan.client != NULL)
        rd_kafka_destroy(scan.client);
    free(scan.ends);
    buffer_deinit(&scan.headers);
    return ok || error_prefix(error, "reading topic \"%s\" at %s", topic, kafka_source_of(route)->brokers);
}
