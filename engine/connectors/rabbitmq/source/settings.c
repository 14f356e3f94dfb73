#include "connectors/rabbitmq/source/settings.h"

#include "connectors/rabbitmq/checks.h"

#include <inttypes.h>

enum {
    /* Four fifths of RabbitMQ's default consumer_timeout. */
    RISKY_ACK_DELAY_MS = 24 * 60 * 1000,
};

static const cyaml_strval_t STOP_OR_ACCEPT[] = {{"stop", false}, {"accept", true}, {0}};

#define OWN(member) MEMBER(struct rabbitmq_source_settings, member)

static const struct key KEYS[] = {
    {"url", KEY_TEXT, OWN(url), .check = check_amqp_url, .is_secret = true,
     .example = "amqp://user:${PASSWORD}@mq/vhost"},
    {"queues", KEY_NAMES, OWN(queues), .check = check_short_name, .example = "[orders]"},
    {"prefetch", KEY_COUNT, OWN(prefetch), .preset = "1000", .min = "1", .max = "65535"},
    {"heartbeat", KEY_DURATION, OWN(heartbeat_ms), .preset = "10s", .min = "1s", .max = "1h",
     .check = check_whole_seconds},
    {"ack_within", KEY_DURATION, OWN(ack_within_ms), .preset = "30s", .min = "100ms", .max = "24h"},
    {"recovery_wait", KEY_DURATION, OWN(recovery_wait_ms), .preset = "5s", .min = "0s", .max = "1h"},
    {"dropped_messages", KEY_CHOICE, OWN(accepts_dropped_messages), .preset = "stop",
     .choices = STOP_OR_ACCEPT},
    {"mixed_priorities", KEY_CHOICE, OWN(accepts_mixed_priorities), .preset = "stop",
     .choices = STOP_OR_ACCEPT},
    {"tls", KEY_SECTION, OWN(tls), .keys = TLS_KEYS},
    {0},
};

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    const struct rabbitmq_source_settings *rabbitmq = route->source.settings;
    route->source.streams = &rabbitmq->queues;
    if (rabbitmq->ack_within_ms >= RISKY_ACK_DELAY_MS)
        completion_warn(completion, node_nearest(node, "ack_within"),
                        "a message can stay unacknowledged for %" PRId64
                        " minutes, and RabbitMQ closes the channel at its consumer_timeout, 30 minutes by "
                        "default; lower ack_within, or raise consumer_timeout",
                        rabbitmq->ack_within_ms / 60000);
    return complete_tls(completion, &rabbitmq->tls, rabbitmq->url, "amqps://", node_nearest(node, "tls"));
}

static bool check_apart(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node)
{
    const struct rabbitmq_source_settings *rabbitmq = rabbitmq_source_of(completion->route);
    const struct rabbitmq_source_settings *other = rabbitmq_source_of(earlier);
    size_t shared = first_shared(&rabbitmq->queues, &other->queues);
    if (shared == rabbitmq->queues.count || !amqp_urls_share_vhost(rabbitmq->url, other->url))
        return true;
    error_set(completion->error, "is also read by route \"%s\", and a queue can feed only one",
              earlier->name);
    error_hint(completion->error, "bind a queue for each route to the same exchange");
    return node_blame_value(node_item(node_nearest(node, "queues"), shared), false, completion->error);
}

static void locate(const void *settings, struct location *location)
{
    const struct rabbitmq_source_settings *rabbitmq = settings;
    location_add_amqp_url(location, rabbitmq->url);
}

const struct source_kind RABBITMQ_SOURCE_KIND = {
    .name = "rabbitmq",
    .keys = KEYS,
    .settings_size = sizeof(struct rabbitmq_source_settings),
    .has_key = true,
    .has_properties = true,
    .stream_noun = "queue",
    .complete = complete,
    .check_apart = check_apart,
    .locate = locate,
    .reader = READER_SUBSCRIBER,
    .adapter = &RABBITMQ_SOURCE,
};
