#include "connectors/kafka/source/record.h"

#include "message/headers.h"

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
