#include "settings/group_by.h"

#include "message/selector.h"
#include "settings/checks.h"

#include <string.h>

static bool check_source_supplies(enum source_kind source, enum selector_kind kind, struct error *error)
{
    if (kind == SELECTOR_GROUP)
        return check_fails(error, "is what group_by defines", "name a part of the message, such as json:/id");
    if (kind == SELECTOR_PROPERTY && source != SOURCE_RABBITMQ)
        return check_fails(error, "is an AMQP property, which this source never has",
                           "use header:NAME or key");
    if ((kind == SELECTOR_PARTITION || kind == SELECTOR_OFFSET) && source != SOURCE_KAFKA)
        return check_fails(error, "is something that only Kafka's messages have",
                           "use topic for the queue's name, or key for the routing key");
    return true;
}

static bool add_selector(struct route_settings *route, const char *text, struct error *error)
{
    if (strcmp(text, "none") == 0)
        return check_fails(error, "cannot be part of a compound key", "write group_by: none, or remove it");
    struct xml_namespace *items = memory_zeroed(route->namespaces.count, sizeof *items);
    for (size_t i = 0; i < route->namespaces.count; i++)
        items[i] = (struct xml_namespace){route->namespaces.items[i].name, route->namespaces.items[i].value};
    struct selector *selector = NULL;
    bool parsed =
        selector_parse(text, (struct xml_namespaces){items, route->namespaces.count}, &selector, error);
    free(items);
    if (!parsed)
        return false;
    route->grouping.selectors[route->grouping.selector_count++] = selector;
    return check_source_supplies(route->source.kind, selector_kind(selector), error);
}

bool group_by_compile(struct route_settings *route, const struct node *route_node, struct error *error)
{
    const struct names *texts = &route->group_by;
    if (texts->count == 0 && route->source.kind != SOURCE_KAFKA) {
        check_fails(error, "the key group_by is missing, and only Kafka has a default for it",
                    "add it, as in group_by: json:/customer/id, or key for the routing key, or none");
        return node_blame(route_node, error);
    }
    route->grouping.selectors = (struct selector **)memory_zeroed(texts->count, sizeof(struct selector *));
    route->policy.one_group = texts->count == 1 && strcmp(texts->items[0], "none") == 0;
    if (texts->count == 0 && !add_selector(route, "key", error))
        return node_blame(route_node, error);
    for (size_t i = 0; i < texts->count && !route->policy.one_group; i++) {
        if (!add_selector(route, texts->items[i], error))
            return node_blame_value(node_item(node_child(route_node, "group_by"), i), false, error);
    }
    grouping_spell(&route->grouping);
    return true;
}
