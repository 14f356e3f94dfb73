#include "config/checks.h"
#include "config/connector.h"
#include "connectors/kafka/checks.h"

#include <inttypes.h>

enum {
    /* Four fifths of RabbitMQ's default consumer_timeout. */
    RISKY_ACK_DELAY_MS = 24 * 60 * 1000,
};

static const cyaml_strval_t STOP_OR_ACCEPT[] = {{"stop", false}, {"accept", true}, {0}};

const struct key RABBITMQ_SOURCE_KEYS[] = {
    {"url", KEY_TEXT, ROUTE(source.rabbitmq.url), .check = check_amqp_url, .is_secret = true,
     .example = "amqp://user:${PASSWORD}@mq/vhost"},
    {"queues", KEY_NAMES, ROUTE(source.rabbitmq.queues), .check = check_short_name, .example = "[orders]"},
    {"prefetch", KEY_COUNT, ROUTE(source.rabbitmq.prefetch), .preset = "1000", .min = "1", .max = "65535"},
    {"heartbeat", KEY_DURATION, ROUTE(source.rabbitmq.heartbeat_ms), .preset = "10s", .min = "1s",
     .max = "1h", .check = check_whole_seconds},
    {"ack_within", KEY_DURATION, ROUTE(source.rabbitmq.ack_within_ms), .preset = "30s", .min = "100ms",
     .max = "24h"},
    {"recovery_wait", KEY_DURATION, ROUTE(source.rabbitmq.recovery_wait_ms), .preset = "5s", .min = "0s",
     .max = "1h"},
    {"dropped_messages", KEY_CHOICE, ROUTE(source.rabbitmq.accepts_dropped_messages), .preset = "stop",
     .choices = STOP_OR_ACCEPT},
    {"mixed_priorities", KEY_CHOICE, ROUTE(source.rabbitmq.accepts_mixed_priorities), .preset = "stop",
     .choices = STOP_OR_ACCEPT},
    {"tls", KEY_SECTION, ROUTE(source.rabbitmq.tls), .keys = TLS_KEYS},
    {0},
};

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    const struct rabbitmq_source_settings *rabbitmq = &route->source.rabbitmq;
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
    const struct rabbitmq_source_settings *rabbitmq = &completion->route->source.rabbitmq;
    const struct rabbitmq_source_settings *other = &earlier->source.rabbitmq;
    size_t shared = first_shared(&rabbitmq->queues, &other->queues);
    if (shared == rabbitmq->queues.count || !amqp_urls_share_vhost(rabbitmq->url, other->url))
        return true;
    error_set(completion->error, "is also read by route \"%s\", and a queue can feed only one",
              earlier->name);
    error_hint(completion->error, "bind a queue for each route to the same exchange");
    return node_blame_value(node_item(node_nearest(node, "queues"), shared), false, completion->error);
}

static const struct names *streams(const struct source_settings *source)
{
    return &source->rabbitmq.queues;
}

const struct source_description RABBITMQ_SOURCE_DESCRIPTION = {
    .name = "rabbitmq",
    .reader = READER_SUBSCRIBER,
    .has_key = true,
    .has_properties = true,
    .complete = complete,
    .check_apart = check_apart,
    .streams = streams,
};
