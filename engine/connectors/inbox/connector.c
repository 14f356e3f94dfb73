/* `source.inbox`: applications call siding.enqueue, so there is nothing to connect to. */
#include "config/connector.h"

static const struct key KEYS[] = {{0}};

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    bool has_own_key = route->group_by.count > 1 ||
                       (route->group_by.count == 1 && !strings_equal(route->group_by.items[0], "key") &&
                        !strings_equal(route->group_by.items[0], "none"));
    if (route->split.by != NULL || !(has_own_key || route->filter.by != NULL || route->order.role_by != NULL))
        return true;
    return completion_fails(
        completion, node,
        "siding.enqueue names the group, so filter, linked and another group_by need a split here",
        "remove them, or add split: \"json:\"");
}

static const struct source_kind SOURCE = {
    .name = "inbox",
    .keys = KEYS,
    .reader = READER_NONE,
    .has_key = true,
    .is_grouped_by_key = true,
    .can_read_again = true, /* The application loses its own transactions with its messages. */
    .complete = complete,
};

const struct connector INBOX_CONNECTOR = {.source = &SOURCE};
