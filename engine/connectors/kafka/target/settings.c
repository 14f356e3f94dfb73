#include "connectors/kafka/target/settings.h"

#include "connectors/kafka/checks.h"
#include "connectors/kafka/source/settings.h"

#include <string.h>

static const cyaml_strval_t PARTITION_BY[] = {{"key", PARTITION_BY_KEY}, {"group", PARTITION_BY_GROUP}, {0}};
static const cyaml_strval_t TIMESTAMPS[] = {{"keep", false}, {"now", true}, {0}};

#define OWN(member) MEMBER(struct kafka_target_settings, member)

static const struct key KEYS[] = {
    {"brokers", KEY_NAMES, OWN(broker_list), .check = check_brokers, .example = "kafka-1:9092,kafka-2:9092"},
    {"topic", KEY_TEXT, OWN(topic), .example = "orders"},
    {"key", KEY_TEXT, OWN(key)},
    {"partition_by", KEY_CHOICE, OWN(partition_by), .choices = PARTITION_BY},
    {"timestamp", KEY_CHOICE, OWN(stamps_now), .preset = "keep", .choices = TIMESTAMPS},
    /* A new producer can take over a second to find its leaders and get its id. */
    {"timeout", KEY_DURATION, TIMEOUT_MEMBER, .preset = "10s", .min = "2s", .max = "24h"},
    {"properties", KEY_MAP, OWN(properties), .check_name = check_producer_property_name,
     .check = check_producer_property, .is_secret = true},
    {0},
};

static bool feeds_its_source(const struct route_settings *route, const struct kafka_target_settings *kafka)
{
    return route->source.kind == &KAFKA_SOURCE_KIND && route_reads_stream(route, kafka->topic) &&
           kafka_brokers_overlap(kafka->brokers, kafka_source_of(route)->brokers);
}

static bool complete_topic(const struct completion *completion, struct kafka_target_settings *kafka,
                           const struct node *node)
{
    if (!complete_template(completion, kafka->topic, node, &kafka->topic_template))
        return false;
    const struct text_template *topic = &kafka->topic_template;
    struct buffer sample = {0}; /* the topic that a message would go to if each selector gave "x" */
    for (size_t i = 0; i < topic->count; i++)
        buffer_append_string(&sample, topic->parts[i].text != NULL ? topic->parts[i].text : "x");
    bool is_name = is_topic_name(buffer_string(&sample));
    buffer_deinit(&sample);
    if (!is_name)
        return completion_refuses(completion, node, "is not a topic's name",
                                  "use at most 249 letters, digits, ., _ and -, and any {selector}");
    return !feeds_its_source(completion->route, kafka) ||
           completion_refuses(completion, node,
                              "is a topic that this route reads, so each message would go round for ever",
                              "name another topic");
}

static bool complete_key(const struct completion *completion, struct kafka_target_settings *kafka,
                         const struct node *node)
{
    if (!complete_template(completion, kafka->key, node, &kafka->key_template))
        return false;
    return kafka->key == NULL || !selector_is_meant(kafka->key) ||
           completion_refuses(completion, node, "would be the key of every message, letter for letter",
                              "put a selector in braces, as in \"{json:/id}\"");
}

static bool key_follows_group(const struct route_settings *route, const struct kafka_target_settings *kafka)
{
    const char *group_by = route->grouping.spelling;
    if (kafka->key == NULL)
        return route->source.kind != &KAFKA_SOURCE_KIND || strcmp(group_by, "key") == 0;
    for (size_t i = 0; i < kafka->key_template.count; i++) {
        const struct selector *selector = kafka->key_template.parts[i].selector;
        if (selector != NULL && selector_kind(selector) != SELECTOR_GROUP &&
            strcmp(selector_spelling(selector), group_by) != 0)
            return false;
    }
    return true;
}

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    const struct route_settings *route = completion->route;
    struct kafka_target_settings *kafka = target->settings;
    kafka->brokers = settings_keep(completion->settings, kafka_brokers_join(&kafka->broker_list));
    if (!complete_topic(completion, kafka, node_nearest(node, "topic")) ||
        !complete_key(completion, kafka, node_nearest(node, "key")))
        return false;
    warn_of_outdated_scram(completion, &kafka->properties, node_nearest(node, "properties"));
    if (target == &route->target && kafka->partition_by == PARTITION_BY_UNSET &&
        !key_follows_group(route, kafka))
        return completion_fails(
            completion, node,
            "the key is not the group, so a group would spread over partitions and be read out of order",
            "write partition_by: group to keep each group on one partition, or partition_by: key to keep "
            "each key on one");
    return true;
}

static void locate(const void *settings, struct location *location)
{
    const struct kafka_target_settings *kafka = settings;
    location_add_brokers(location, kafka->brokers);
    location_add_resource(location, kafka->topic);
}

const struct target_kind KAFKA_TARGET_KIND = {
    .name = "kafka",
    .keys = KEYS,
    .settings_size = sizeof(struct kafka_target_settings),
    .takes_dead_letters = true,
    .complete = complete,
    .locate = locate,
    .adapter = &KAFKA_TARGET,
};
