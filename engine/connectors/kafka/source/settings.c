#include "connectors/kafka/source/settings.h"

#include "config/checks.h"
#include "connectors/kafka/checks.h"

#include <string.h>

#define OWN(member) MEMBER(struct kafka_source_settings, member)

static const struct key KEYS[] = {
    {"brokers", KEY_NAMES, OWN(broker_list), .check = check_brokers, .example = "kafka-1:9092,kafka-2:9092"},
    {"topics", KEY_NAMES, OWN(topics), .check = check_topic, .example = "[orders]"},
    {"consumer_group", KEY_TEXT, OWN(written_group), .check = check_short_name},
    {"growth_window", KEY_DURATION, OWN(growth_window_ms), .preset = "10m", .min = "1s", .max = "24h"},
    {"properties", KEY_MAP, OWN(properties), .check_name = check_consumer_property_name,
     .check = check_consumer_property, .is_secret = true},
    {0},
};

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    struct kafka_source_settings *kafka = route->source.settings;
    route->source.streams = &kafka->topics;
    kafka->brokers = settings_keep(completion->settings, kafka_brokers_join(&kafka->broker_list));
    route->source.has_default_group = kafka->written_group == NULL;
    if (route->source.has_default_group)
        kafka->written_group = default_consumer_group(route->name);
    route->source.consumer_group = kafka->written_group;
    warn_of_outdated_scram(completion, &kafka->properties, node_nearest(node, "properties"));
    return true;
}

static bool check_apart(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node)
{
    const struct kafka_source_settings *kafka = kafka_source_of(completion->route);
    const struct kafka_source_settings *other = kafka_source_of(earlier);
    if (strcmp(kafka->written_group, other->written_group) != 0)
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

static void locate(const void *settings, struct location *location)
{
    const struct kafka_source_settings *kafka = settings;
    location_add_brokers(location, kafka->brokers);
}

const struct source_kind KAFKA_SOURCE_KIND = {
    .name = "kafka",
    .keys = KEYS,
    .settings_size = sizeof(struct kafka_source_settings),
    .has_key = true,
    .is_grouped_by_key = true,
    .has_offsets = true,
    .stream_noun = "topic",
    .can_read_again = true,
    .reset_note =
        "Nothing is replayed: Kafka is read on from the consumer group's offsets, and only a halted "
        "partition from its start. To replay, stop every process of the route, run the following, and "
        "start them again: kafka-consumer-groups.sh --bootstrap-server HOST:PORT --group %s --all-topics "
        "--reset-offsets --to-earliest --execute",
    .complete = complete,
    .check_apart = check_apart,
    .locate = locate,
    .reader = READER_SUBSCRIBER,
    .adapter = &KAFKA_SOURCE,
};
