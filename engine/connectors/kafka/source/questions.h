/* These functions question the cluster. Each blocks for a few seconds at most. */
#pragma once

#include <librdkafka/rdkafka.h>
#include <stdbool.h>

enum {
    QUESTION_TIMEOUT_MS = 3000
};

/* Returns how long a broker may delay a fetch. It answers in order, so a question can wait behind that. */
int fetch_wait_ms(rd_kafka_t *client);

/* Fills in the consumer group's offsets. An error for any entry is an error of the call. */
rd_kafka_resp_err_t ask_committed(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list);

/* Asks the leaders for the offset of each entry at `time`, which is in milliseconds since 1970, or else
 * RD_KAFKA_OFFSET_BEGINNING or RD_KAFKA_OFFSET_END. */
rd_kafka_resp_err_t ask_offsets(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list, int64_t time);
/* The same, but an error for any entry is an error of the call. */
rd_kafka_resp_err_t ask_all_offsets(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list, int64_t time);
/* Makes a list of the first `count` partitions of a topic. The caller destroys it. */
rd_kafka_topic_partition_list_t *list_first(const char *topic, int32_t count);
/* Whether each partition of `wanted` has at least that offset in `committed`. */
bool offsets_have_reached(const rd_kafka_topic_partition_list_t *committed,
                          const rd_kafka_topic_partition_list_t *wanted);
/* A partition's offset in the list, or -1 if it has none. */
int64_t offset_in(const rd_kafka_topic_partition_list_t *list, const char *topic, int32_t number);

rd_kafka_resp_err_t ask_partition_count(rd_kafka_t *client, const char *topic, int timeout_ms,
                                        int32_t *count);

/* True also if Kafka does not say, as when the login lacks the right to describe the topic's settings. */
bool ask_whether_compacted(rd_kafka_t *client, const char *topic);
