#include "source/kafka/client.h"

#include "brokers/kafka.h"
#include "source/kafka/read_ahead.h"

/* The route's `properties` may override these. */
static const struct kafka_property DEFAULTS[] = {
    {"session.timeout.ms", "10000"},
    {"heartbeat.interval.ms", "1000"},
    {"fetch.wait.max.ms", "250"},
    {"fetch.max.bytes", "1048576"},
    /* Known from librdkafka 2.2. See read_ahead.h. */
    {"fetch.queue.backoff.ms", "10"},
    {0},
};

/* Settings refuses to load a file that sets these. */
static const struct kafka_property FIXED[] = {
    {"enable.auto.commit", "false"},
    {"enable.auto.offset.store", "false"},
    /* See out_of_range.h. */
    {"auto.offset.reset", "error"},
    {"enable.partition.eof", "true"},
    {"isolation.level", "read_committed"},
    {0},
};

rd_kafka_conf_t *kafka_configure(const struct route_settings *route)
{
    const struct kafka_source_settings *kafka = &route->source.kafka;
    rd_kafka_conf_t *configuration =
        kafka_configuration_new(kafka->brokers, DEFAULTS, &kafka->properties, FIXED);
    kafka_set(configuration, "group.id", kafka->consumer_group);
    read_ahead_configure(read_ahead_for(route->policy.buffer_bytes), configuration);
    return configuration;
}

bool kafka_client_new(rd_kafka_conf_t *configuration, rd_kafka_t **client, struct error *error)
{
    return kafka_open(RD_KAFKA_CONSUMER, configuration, client, error);
}

bool kafka_check(const struct route_settings *route, struct error *warning, struct error *error)
{
    (void)warning;
    const struct kafka_source_settings *kafka = &route->source.kafka;
    return kafka_probe(RD_KAFKA_CONSUMER, kafka_configure(route), &kafka->properties, kafka->topics, error) ||
           error_prefix(error, "Kafka at %s", kafka->brokers);
}
