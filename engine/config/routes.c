/* Does what takes more than one key: derived members, agreement between keys and routes, and warnings. */
#include "config/building.h"

#include "base/numbers.h"
#include "config/checks.h"
#include "config/connector.h"

#include <inttypes.h>
#include <string.h>

enum {
    MINUTES_A_DAY = 24 * 60,
    EVERY_DAY = 0x7f,
    BATCHES_IN_FLIGHT = 4,
    CONCURRENCY_MAX = 10000,
    DEAD_LETTER_CONCURRENCY = 64,
    DEAD_LETTER_BUFFER_BYTES_MAX = 16 * 1024 * 1024,
    DEAD_LETTER_ATTEMPTS = 10,
};

static void complete_windows(struct route_settings *route)
{
    for (size_t i = 0; i < route->maintenance_count; i++) {
        struct maintenance_window *window = &route->maintenance[i];
        window->to_minute %= MINUTES_A_DAY;
        if (window->days == 0)
            window->days = EVERY_DAY;
    }
}

/* This must come before any selector is compiled. */
static bool complete_encoding(const struct completion *completion, struct route_settings *route,
                              const struct node *node)
{
    if (route->encoding != NULL && route->split.encoding != NULL)
        return completion_fails(completion, node_nearest(node, "split.encoding"),
                                "this is the same setting as the route's encoding", "remove it here");
    route->source_encoding = route->encoding != NULL ? route->encoding : route->split.encoding;
    route->message_encoding = route->split.by != NULL ? "UTF-8" : route->source_encoding;
    route->ordering.encoding = route->message_encoding;
    return true;
}

static bool check_backoff(const struct retry_policy *retry, const struct node *route_node,
                          struct error *error)
{
    if (retry->backoff_ms <= retry->max_backoff_ms)
        return true;
    error_set(error, "backoff (%" PRId64 "ms) is longer than max_backoff (%" PRId64 "ms)", retry->backoff_ms,
              retry->max_backoff_ms);
    error_hint(error, "raise retry.max_backoff, or lower retry.backoff");
    return node_blame(node_nearest(route_node, "retry"), error);
}

/* Mail that leaves the machine is encrypted, unless the file says otherwise by name. */
static bool complete_email(const struct completion *completion, struct email_settings *email,
                           const struct node *node)
{
    if (email->smtp == NULL)
        return true;
    if ((email->user == NULL) != (email->password == NULL))
        return completion_fails(completion, node, "user and password go together", "give both, or neither");
    if (email->starttls == STARTTLS_UNSET) {
        bool plain = smtp_url_is_loopback(email->smtp) && email->tls.ca == NULL && email->tls.cert == NULL;
        email->starttls = plain ? STARTTLS_OFF : STARTTLS_REQUIRED;
    }
    return complete_tls(completion, &email->tls, email->smtp,
                        email->starttls == STARTTLS_REQUIRED ? "smtp" : "smtps://",
                        node_nearest(node, "tls"));
}

static const struct node *source_node(const struct node *route_node)
{
    return node_child(route_node, "source")->children.items[0];
}

static bool complete_source(const struct completion *completion, struct route_settings *route,
                            const struct node *node)
{
    const struct source_kind *source = route->source.kind;
    route->policy.table_only |= source->reader != READER_SUBSCRIBER || route->split.by != NULL;
    return source->complete == NULL || source->complete(completion, route, source_node(node));
}

/* `node` is the section that has the kind's keys. */
static bool complete_section(const struct completion *completion, struct target_settings *target,
                             const struct node *node)
{
    return target->kind == NULL || target->kind->complete == NULL ||
           target->kind->complete(completion, target, node);
}

static bool complete_target(const struct completion *completion, struct target_settings *target,
                            const struct node *node)
{
    return node == NULL || complete_section(completion, target, node->children.items[0]);
}

/* A route that does not set its concurrency gets enough groups in flight to fill several batches. */
static int32_t default_concurrency(const struct route_settings *route)
{
    int64_t for_batches = (int64_t)route->target.batch_size * BATCHES_IN_FLIGHT;
    return (int32_t)min_i64(max_i64(route->policy.concurrency, for_batches), CONCURRENCY_MAX);
}

static bool complete_filter(const struct completion *completion, struct condition_settings *filter,
                            const struct node *node)
{
    if (filter->by != NULL && strcmp(filter->by, "group") == 0)
        return completion_fails(completion, node, "a message is filtered before it has a group",
                                "use the selector that group_by has");
    filter->compiled.needs_value =
        !filter->drops_missing && (filter->in.count > 0 || filter->matches != NULL);
    return complete_condition(completion, filter, node);
}

static bool complete_route(const struct completion *completion, struct route_settings *route,
                           const struct node *node)
{
    const struct webhook_settings *webhook = &route->notify.webhook;
    connectors_bind(route);
    complete_windows(route);
    route->identity_name = route->name;
    route->stored_name = route->name;
    route->policy.send_timeout_ms = route->enrich.timeout_ms + route->target.timeout_ms;
    const struct node *retry = node_child(node, "retry");
    if (retry == NULL || node_child(retry, "doubt_wait") == NULL)
        route->policy.retry.doubt_wait_ms = DOUBT_WAIT_TIMEOUTS * route->target.timeout_ms;
    if (node_child(node, "concurrency") == NULL)
        route->policy.concurrency = default_concurrency(route);
    return complete_encoding(completion, route, node) && complete_split(completion, route, node) &&
           complete_section(completion, &route->enrich, node_nearest(node, "enrich")) &&
           complete_source(completion, route, node) && order_complete(completion, route, node) &&
           group_by_compile(completion, route, node) &&
           complete_target(completion, &route->target, node_child(node, "target")) &&
           complete_target(completion, &route->dead_letter, node_child(node, "dead_letter")) &&
           complete_filter(completion, &route->filter, node_nearest(node, "filter")) &&
           complete_selector(completion, route->attempts_by, node_nearest(node, "retry.attempts.by"),
                             &route->policy.retry.attempts_by) &&
           complete_http_access(completion, &webhook->access, webhook->url, &webhook->headers,
                                node_nearest(node, "notify.webhook")) &&
           complete_email(completion, &route->notify.email, node_nearest(node, "notify.email")) &&
           check_backoff(&route->policy.retry, node, completion->error);
}

static bool check_routes_apart(const struct completion *completion, const struct route_settings *earlier,
                               const struct node *node)
{
    const struct source_kind *source = completion->route->source.kind;
    if (strcmp(completion->route->name, earlier->name) == 0)
        return completion_refuses(completion, node_nearest(node, "name"), "is the name of an earlier route",
                                  "give each route a name of its own");
    return source != earlier->source.kind || source->check_apart == NULL ||
           source->check_apart(completion, earlier, source_node(node));
}

/* A name can pass from one route to another only in two steps, or it could not be told whose groups are
 * parked under it. */
static bool check_renamed_from(const struct completion *completion, const struct node *node)
{
    const struct route_settings *route = completion->route;
    for (size_t i = 0; route->renamed_from != NULL && i < completion->settings->written_route_count; i++) {
        const struct route_settings *other = &completion->settings->written_routes[i];
        if (strings_equal(route->renamed_from, other->name))
            return completion_refuses(
                completion, node, "is the name of a route in this file",
                "remove renamed_from once the rename is done; only then can another route have the old name");
        if (other < route && strings_equal(route->renamed_from, other->renamed_from))
            return completion_refuses(completion, node, "is also the old name of an earlier route",
                                      "keep it on the route that is to have the parked groups");
    }
    return true;
}

static void warn_of_risks(const struct completion *completion, const struct node *node)
{
    const struct route_settings *route = completion->route;
    const struct policy *policy = &route->policy;
    if (policy->retry.skips_exhausted && route->dead_letter.kind == NULL)
        completion_warn(completion, node_nearest(node, "retry.on_exhausted"),
                        "a message that fails for good is skipped, and with no dead_letter it is gone once "
                        "retention.payloads has passed");
    if (policy->limits.parked_age_ms > 0)
        completion_warn(completion, node_nearest(node, "limits.parked_age"),
                        "a message that is parked for longer moves to the history and is never delivered");
}

char *dead_letter_route_name(const char *owner)
{
    return string_format("%s/dead-letter", owner);
}

/* A route's `dead_letter` is a route of its own, whose source is the table. So its copies wait through an
 * outage, keep their order, and can be seen and repaired like any message. It borrows from `route`. */
static struct route_settings dead_letter_route_of(const struct route_settings *route)
{
    static char any_grouping[] = ""; /* its groups come with its messages */
    const struct policy *policy = &route->policy;
    return (struct route_settings){
        .name = route->dead_letter_route,
        .identity_name = route->dead_letter_route,
        .stored_name = route->dead_letter_route,
        .owner = route->name,
        .source.kind = inbox_kind(),
        .grouping.spelling = any_grouping,
        .target = route->dead_letter,
        .notify = route->notify,
        .retention = route->retention,
        .policy = {.concurrency = DEAD_LETTER_CONCURRENCY,
                   .buffer_bytes = min_i64(policy->buffer_bytes, DEAD_LETTER_BUFFER_BYTES_MAX),
                   .lease_ms = policy->lease_ms,
                   .send_timeout_ms = route->dead_letter.timeout_ms,
                   .probe_every_ms = policy->probe_every_ms,
                   .retry = {.attempts = DEAD_LETTER_ATTEMPTS,
                             .backoff_ms = policy->retry.backoff_ms,
                             .max_backoff_ms = policy->retry.max_backoff_ms,
                             .doubt_wait_ms = DOUBT_WAIT_TIMEOUTS * route->dead_letter.timeout_ms,
                             .multiplier = policy->retry.multiplier}},
    };
}

static void list_routes(struct settings *settings)
{
    settings->routes = memory_zeroed(2 * settings->written_route_count, sizeof *settings->routes);
    for (size_t i = 0; i < settings->written_route_count; i++) {
        struct route_settings *route = &settings->written_routes[i];
        if (route->dead_letter.kind != NULL)
            route->dead_letter_route = settings_keep(settings, dead_letter_route_name(route->name));
        settings->routes[settings->route_count++] = *route;
        if (route->dead_letter_route != NULL)
            settings->routes[settings->route_count++] = dead_letter_route_of(route);
    }
}

bool routes_complete(struct settings *settings, const struct node *nodes, struct error *error)
{
    for (size_t i = 0; i < settings->written_route_count; i++) {
        struct route_settings *route = &settings->written_routes[i];
        const struct node *node = node_item(nodes, i);
        struct completion completion = {route, settings, error, &route->split.compiled};
        if (!complete_route(&completion, route, node) ||
            !check_renamed_from(&completion, node_nearest(node, "renamed_from")))
            return false;
        for (size_t earlier = 0; earlier < i; earlier++) {
            if (!check_routes_apart(&completion, &settings->written_routes[earlier], node))
                return false;
        }
        warn_of_risks(&completion, node);
    }
    list_routes(settings);
    return true;
}

void routes_deinit(struct settings *settings)
{
    for (size_t i = 0; i < settings->written_route_count; i++) {
        struct route_settings *route = &settings->written_routes[i];
        grouping_deinit(&route->grouping);
        split_deinit(&route->split.compiled);
    }
    names_deinit(&settings->warnings);
    free(settings->routes);
}
