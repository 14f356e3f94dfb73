#include "connectors/kafka/source/client.h"

#include "connectors/kafka/source/read_ahead.h"
#include "connectors/kafka/source/settings.h"
#include "message/headers.h"

#include <inttypes.h>
#include <stdio.h>

/* Settings refuses to load a file that sets these. */
static const struct kafka_property FIXED[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    /* See continuity.h. */
    {"auto.offset.reset", "error"},
    {"enable.partition.eof", "true"},
    {"isolation.level", "read_committed"},
    /* To a consumer it is only the least that fetch.max.bytes may be. */
    {"message.max.bytes", "1000"},
    {0},
};

rd_kafka_conf_t *kafka_configure(const struct route_settings *route)
{
    const struct kafka_source_settings *kafka = kafka_source_of(route);
    struct read_ahead read_ahead = read_ahead_for(route->policy.buffer_bytes);
    char fetch_bytes[24];
    (void)snprintf(fetch_bytes, sizeof fetch_bytes, "%" PRId64, read_ahead.fetch_bytes);
    /* The route's `properties` may override these. */
    const struct kafka_property defaults[] = {
        {"session.timeout.ms", "10000"},
        {"heartbeat.interval.ms", "1000"},
        {"check.crcs", "true"},
        /* A partition whose turn has come waits this long behind a fetch of idle ones. */
        {"fetch.wait.max.ms", "100"},
        {"fetch.max.bytes", fetch_bytes},
        /* Known from librdkafka 2.2. See read_ahead.h. */
        {"fetch.queue.backoff.ms", "5"},
        {0},
    };
    rd_kafka_conf_t *configuration =
        kafka_configuration_new(kafka->brokers, defaults, &kafka->properties, FIXED);
    kafka_set(configuration, "group.id", route->source.consumer_group);
    read_ahead_configure(read_ahead, configuration);
    return configuration;
}

static struct bytes read_headers(const rd_kafka_message_t *record, struct buffer *out)
{
    buffer_clear(out);
    rd_kafka_headers_t *headers = NULL;
    size_t count = rd_kafka_message_headers(record, &headers) == RD_KAFKA_RESP_ERR_NO_ERROR
                       ? rd_kafka_header_cnt(headers)
                       : 0;
    for (size_t i = 0; i < count; i++) {
        const char *name = NULL;
        const void *value = NULL;
        size_t size = 0;
        rd_kafka_header_get_all(headers, i, &name, &value, &size);
        headers_append(out, (struct header){HEADER_KIND_HEADER, 0, bytes_of_string(name), {value, size}});
    }
    return buffer_bytes(out);
}

struct message kafka_read_record(const rd_kafka_message_t *record, struct buffer *headers)
{
    return (struct message){
        .key = {record->key, record->key_len},
        .body = {record->payload, record->len},
        .headers = read_headers(record, headers),
        .topic = bytes_of_string(rd_kafka_topic_name(record->rkt)),
        .partition = record->partition,
        .offset = record->offset,
        .timestamp_ms = rd_kafka_message_timestamp(record, NULL),
    };
}
