#include "connectors/rabbitmq/target/settings.h"

#include "connectors/rabbitmq/checks.h"
#include "connectors/rabbitmq/connection.h"
#include "connectors/rabbitmq/source/settings.h"

#include <string.h>

static const cyaml_strval_t DELIVERY_MODES[] = {{"persistent", DELIVERY_MODE_PERSISTENT},
                                                {"transient", DELIVERY_MODE_TRANSIENT},
                                                {"keep", DELIVERY_MODE_KEEP},
                                                {0}};

static const cyaml_strval_t KEPT_PROPERTIES[] = {
    {"priority", KEEP_PRIORITY}, {"expiration", KEEP_EXPIRATION}, {0}};

#define OWN(member) MEMBER(struct rabbitmq_target_settings, member)

static const struct key KEYS[] = {
    {"url", KEY_TEXT, OWN(url), .check = check_amqp_url, .is_secret = true,
     .example = "amqp://user:${PASSWORD}@mq/vhost"},
    {"exchange", KEY_TEXT, OWN(exchange), .may_be_empty = true},
    {"routing_key", KEY_TEXT, OWN(routing_key), .may_be_empty = true},
    {"delivery_mode", KEY_CHOICE, OWN(delivery_mode), .preset = "persistent", .choices = DELIVERY_MODES},
    {"keep", KEY_FLAGS, OWN(keep), .choices = KEPT_PROPERTIES},
    TIMEOUT_KEY,
    {"heartbeat", KEY_DURATION, OWN(heartbeat_ms), .preset = "10s", .min = "1s", .max = "1h",
     .check = check_whole_seconds},
    {"tls", KEY_SECTION, OWN(tls), .keys = TLS_KEYS},
    {0},
};

static bool complete_name(const struct completion *completion, const char *text, const struct node *node,
                          struct text_template *compiled)
{
    if (!complete_template(completion, text, node, compiled))
        return false;
    size_t least_bytes = 0;
    for (size_t i = 0; i < compiled->count; i++)
        least_bytes += compiled->parts[i].text != NULL ? strlen(compiled->parts[i].text) : 1;
    return (least_bytes <= RABBIT_SHORT_BYTES_MAX && (text == NULL || !has_control_character(text))) ||
           completion_refuses(completion, node, "is not a name that AMQP can carry",
                              "use at most 255 bytes, on one line");
}

/* The default exchange takes the routing key as a queue's name. */
static bool check_default_exchange(const struct completion *completion,
                                   const struct rabbitmq_target_settings *rabbitmq, const struct node *node)
{
    const char *queue = rabbitmq->routing_key;
    if (queue == NULL || queue[0] == '\0')
        return completion_fails(completion, node, "this names neither an exchange nor a queue",
                                "add exchange, or a queue's name as routing_key");
    const struct route_settings *route = completion->route;
    if (route->source.kind != &RABBITMQ_SOURCE_KIND || !route_reads_stream(route, queue) ||
        !amqp_urls_share_vhost(rabbitmq->url, rabbitmq_source_of(route)->url))
        return true;
    return completion_refuses(completion, node_nearest(node, "routing_key"),
                              "is a queue that this route reads, so each message would go round for ever",
                              "name another queue");
}

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    struct rabbitmq_target_settings *rabbitmq = target->settings;
    return complete_name(completion, rabbitmq->exchange, node_nearest(node, "exchange"),
                         &rabbitmq->exchange_template) &&
           complete_name(completion, rabbitmq->routing_key, node_nearest(node, "routing_key"),
                         &rabbitmq->routing_key_template) &&
           (rabbitmq->exchange_template.count > 0 || check_default_exchange(completion, rabbitmq, node)) &&
           complete_tls(completion, &rabbitmq->tls, rabbitmq->url, "amqps://", node_nearest(node, "tls"));
}

static void locate(const void *settings, struct location *location)
{
    const struct rabbitmq_target_settings *rabbitmq = settings;
    location_add_amqp_url(location, rabbitmq->url);
    location_add_resource(location, rabbitmq->exchange);
    location_add_resource(location, rabbitmq->routing_key);
}

const struct target_kind RABBITMQ_TARGET_KIND = {
    .name = "rabbitmq",
    .keys = KEYS,
    .settings_size = sizeof(struct rabbitmq_target_settings),
    .takes_dead_letters = true,
    .complete = complete,
    .locate = locate,
    .adapter = &RABBITMQ_TARGET,
};
