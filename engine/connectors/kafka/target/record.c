#include "connectors/kafka/target/record.h"

#include "connectors/kafka/checks.h"
#include "target/forwarding.h"

#include <string.h>

static bool is_from_kafka(const struct message *message)
{
    return message->partition >= 0;
}

static bool fill_topic(struct record *record, const struct text_template *topic,
                       const struct message *message, struct buffer *reason)
{
    buffer_clear(&record->topic);
    buffer_append_string(reason, "topic: ");
    if (!template_expand(topic, message, NULL, &record->topic, reason))
        return false;
    const char *name = buffer_string(&record->topic);
    if (strlen(name) != record->topic.size || !is_topic_name(name)) {
        buffer_append_string(reason,
                             "the result is not a topic's name, of at most 249 letters, digits, ., _ and -");
        return false;
    }
    buffer_clear(reason);
    return true;
}

static bool fill_key(struct record *record, const struct kafka_target_settings *kafka,
                     const struct message *message, struct buffer *reason)
{
    if (kafka->key == NULL) {
        /* A routing key tends to name a kind of event, where Kafka's key names what the event is about. */
        record->key = is_from_kafka(message)    ? message->key
                      : message->group.size > 0 ? message->group
                                                : BYTES_ABSENT;
        return true;
    }
    buffer_clear(&record->made_key);
    buffer_append_string(reason, "key: ");
    if (!template_expand(&kafka->key_template, message, NULL, &record->made_key, reason))
        return false;
    record->key = buffer_bytes(&record->made_key);
    buffer_clear(reason);
    return true;
}

static void append_prefixed(struct buffer *headers, struct bytes property, struct bytes value)
{
    struct buffer name = {0};
    buffer_append_string(&name, "amqp_");
    buffer_append_bytes(&name, property);
    headers_append(headers, (struct header){HEADER_KIND_HEADER, 0, buffer_bytes(&name), value});
    buffer_deinit(&name);
}

static void append_property(struct buffer *headers, const struct message *message, struct header property)
{
    static const char content_type[] = "content-type";
    if (bytes_equal(property.name, bytes_of_string("content_type"))) {
        if (headers_find_any_case(message->headers, content_type).data == NULL)
            headers_append(headers, (struct header){HEADER_KIND_HEADER, 0, bytes_of_string(content_type),
                                                    property.value});
    } else if (!bytes_equal(property.name, bytes_of_string("delivery_mode"))) {
        append_prefixed(headers, property.name, property.value);
    }
}

static void fill_headers(struct record *record, const char *route, const struct send *send)
{
    const struct message *message = send->message;
    struct buffer forwarded = {0};
    forwarding_append_headers(&forwarded, message, route, send->before.tries + 1);
    buffer_clear(&record->headers);
    if (headers_find(message->headers, HEADER_KIND_PROPERTY, "exchange").data != NULL)
        append_prefixed(&record->headers, bytes_of_string("routing_key"), message->key);
    struct header header;
    for (struct reader rest = {.rest = buffer_bytes(&forwarded)}; headers_next(&rest, &header);) {
        if (header.kind == HEADER_KIND_PROPERTY)
            append_property(&record->headers, message, header);
        else
            headers_append(&record->headers, header);
    }
    buffer_deinit(&forwarded);
}

bool record_fill(struct record *record, const struct kafka_target_settings *kafka, const char *route_name,
                 const struct send *send, struct buffer *reason)
{
    const struct message *message = send->message;
    if (!fill_topic(record, &kafka->topic_template, message, reason) ||
        !fill_key(record, kafka, message, reason))
        return false;
    record->value = forwarding_is_tombstone(message) ? BYTES_ABSENT : message->body;
    record->placement = record->key;
    if (kafka->partition_by == PARTITION_BY_GROUP || record->key.size == 0)
        record->placement = message->group.size > 0 ? message->group : bytes_of_string("");
    record->timestamp_ms = kafka->stamps_now || message->timestamp_ms < 0 ? 0 : message->timestamp_ms;
    fill_headers(record, route_name, send);
    return true;
}

void record_deinit(struct record *record)
{
    buffer_deinit(&record->topic);
    buffer_deinit(&record->headers);
    buffer_deinit(&record->made_key);
}
