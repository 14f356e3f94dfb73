#include "config/checks.h"
#include "config/connector.h"
#include "connectors/kafka/checks.h"

#include <string.h>

const struct key KAFKA_SOURCE_KEYS[] = {
    {"brokers", KEY_NAMES, ROUTE(source.kafka.broker_list), .check = check_brokers,
     .example = "kafka-1:9092,kafka-2:9092"},
    {"topics", KEY_NAMES, ROUTE(source.kafka.topics), .check = check_topic, .example = "[orders]"},
    {"consumer_group", KEY_TEXT, ROUTE(source.kafka.consumer_group), .check = check_short_name},
    {"growth_window", KEY_DURATION, ROUTE(source.kafka.growth_window_ms), .preset = "10m", .min = "1s",
     .max = "24h"},
    {"properties", KEY_MAP, ROUTE(source.kafka.properties), .check_name = check_consumer_property_name,
     .check = check_consumer_property, .is_secret = true},
    {0},
};

char *kafka_default_consumer_group(const char *route_name)
{
    return string_format("siding-%s", route_name);
}

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    struct kafka_source_settings *kafka = &route->source.kafka;
    kafka->brokers = kafka_brokers_join(&kafka->broker_list);
    kafka->has_default_group = kafka->consumer_group == NULL;
    if (kafka->has_default_group)
        kafka->consumer_group = kafka_default_consumer_group(route->name);
    warn_of_outdated_scram(completion, &kafka->properties, node_nearest(node, "properties"));
    return true;
}

static bool check_apart(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node)
{
    const struct kafka_source_settings *kafka = &completion->route->source.kafka;
    const struct kafka_source_settings *other = &earlier->source.kafka;
    if (strcmp(kafka->consumer_group, other->consumer_group) != 0)
        return true;
    size_t shared = first_shared(&kafka->topics, &other->topics);
    if (shared == kafka->topics.count || !kafka_brokers_overlap(kafka->brokers, other->brokers))
        return true;
    error_set(completion->error,
              "is also read by route \"%s\" in the same consumer group, so each would get only a part",
              earlier->name);
    error_hint(completion->error, "give each route a consumer_group of its own");
    return node_blame_value(node_item(node_nearest(node, "topics"), shared), false, completion->error);
}

static void deinit(struct source_settings *source)
{
    free(source->kafka.brokers);
}

static const struct names *streams(const struct source_settings *source)
{
    return &source->kafka.topics;
}

const struct source_description KAFKA_SOURCE_DESCRIPTION = {
    .name = "kafka",
    .reader = READER_SUBSCRIBER,
    .has_key = true,
    .is_grouped_by_key = true,
    .has_offsets = true,
    .complete = complete,
    .check_apart = check_apart,
    .deinit = deinit,
    .streams = streams,
};
