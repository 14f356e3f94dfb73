/* Makes a route's grouping from its `group_by`, `namespaces` and source. The route owns the result. It runs
 * on the thread that loads the file. */
#pragma once

#include "config/completion.h"

/* Even if it fails, grouping_deinit() is due. */
MUST_CHECK bool group_by_compile(const struct completion *completion, struct route_settings *route,
                                 const struct node *route_node);
