#include "config/building.h"

#include "config/checks.h"
#include "config/connector.h"

#include <string.h>

static bool add_selector(const struct completion *completion, struct grouping *grouping, const char *text,
                         const struct node *node)
{
    if (strcmp(text, "none") == 0)
        return completion_refuses(completion, node, "cannot be part of a compound key",
                                  "write group_by: none, or remove it");
    if (strcmp(text, "group") == 0)
        return completion_refuses(completion, node, "is what group_by defines",
                                  "name a part of the message, such as json:/id");
    if (strncmp(text, "key", strlen("key")) == 0 && !completion->route->source.kind->has_key &&
        grouping->missing_key == MISSING_KEY_BLOCK)
        return completion_refuses(
            completion, node, "is something that this source's messages never have, so all would be blocked",
            "name a part of the message, such as json:/id; or for no order at all, add missing_key: "
            "unordered");
    return compile_selector(completion, text, node, &grouping->selectors[grouping->selector_count++]);
}

bool group_by_compile(const struct completion *completion, struct route_settings *route,
                      const struct node *route_node)
{
    const struct names *texts = &route->group_by;
    const struct source_kind *source = route->source.kind;
    if (route->order.role_by != NULL) {
        route->grouping.spelling = string_copy("the parent's id");
        return true;
    }
    if (texts->count == 0 && !source->is_grouped_by_key) {
        check_fails_without(
            TRAIT(is_grouped_by_key), completion->error,
            "the key group_by is missing, and has a default only if the source is",
            source->has_properties
                ? "add it, as in group_by: json:/customer/id, or key for the routing key, or none"
                : "add it, as in group_by: json:/customer/id, or none");
        return node_blame(route_node, completion->error);
    }
    route->grouping.selectors = (struct selector **)memory_zeroed(texts->count, sizeof(struct selector *));
    route->policy.one_group = texts->count == 1 && strcmp(texts->items[0], "none") == 0;
    if (texts->count == 0 && !add_selector(completion, &route->grouping, "key", route_node))
        return false;
    for (size_t i = 0; i < texts->count && !route->policy.one_group; i++) {
        const struct node *node = node_item(node_child(route_node, "group_by"), i);
        if (!add_selector(completion, &route->grouping, texts->items[i], node))
            return false;
    }
    grouping_spell(&route->grouping);
    return true;
}
