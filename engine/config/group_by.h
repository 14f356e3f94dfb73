/* Makes a route's grouping from its `group_by`, `namespaces` and source. */
#pragma once

#include "config/completion.h"

/* Even if it fails, grouping_deinit() is due. */
MUST_CHECK bool group_by_compile(const struct completion *completion, struct route_settings *route,
                                 const struct node *route_node);
