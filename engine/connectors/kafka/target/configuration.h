/* These functions configure librdkafka for a target. The caller owns the configuration. */
#pragma once

#include "connectors/kafka/connection.h"
#include "connectors/kafka/target/settings.h"

typedef int32_t partitioner_fn(const rd_kafka_topic_t *topic, const void *key, size_t key_size,
                               int32_t partition_count, void *topic_context, void *record_context);

/* The caller adds its callbacks, and passes the result to kafka_open. */
rd_kafka_conf_t *producer_configure(const struct kafka_target_settings *kafka);
/* Returns the hash that the property `partitioner` names. It never chooses at random. */
partitioner_fn *configured_partitioner(const rd_kafka_conf_t *configuration);
