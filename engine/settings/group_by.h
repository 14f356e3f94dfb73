/* Makes a route's grouping from its `group_by`, `namespaces` and source. */
#pragma once

#include "settings/node.h"
#include "settings/settings.h"

/* Even if it fails, grouping_deinit() is due. */
MUST_CHECK bool group_by_compile(struct route_settings *route, const struct node *route_node,
                                 struct error *error);
