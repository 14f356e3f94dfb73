#include "connectors/kafka/target/configuration.h"

#include "base/numbers.h"

#include <string.h>

enum {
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

rd_kafka_conf_t *producer_configure(const struct kafka_target_settings *kafka)
{
    rd_kafka_conf_t *configuration =
        kafka_configuration_new(kafka->brokers, DEFAULTS, &kafka->properties, FIXED);
    /* If librdkafka gives a message up before its deadline, the producer need not be discarded for it. */
    kafka_set_number(configuration, "message.timeout.ms",
                     max_i64(kafka->basics.timeout_ms - EXPIRY_LEAD_MS, EXPIRY_MIN_MS));
    return configuration;
}

partitioner_fn *configured_partitioner(const rd_kafka_conf_t *configuration)
{
    char name[32] = "";
    size_t size = sizeof name;
    (void)rd_kafka_conf_get(configuration, "partitioner", name, &size);
    if (strstr(name, "consistent") == name)
        return rd_kafka_msg_partitioner_consistent;
    return strstr(name, "fnv1a") == name ? rd_kafka_msg_partitioner_fnv1a : rd_kafka_msg_partitioner_murmur2;
}
