/* `encoding`: what the bodies from a route's source are written in. */
#pragma once

#include "config/completion.h"
#include "config/keys.h"

MUST_CHECK bool check_encoding(const struct value *value, struct error *error);
/* Before any selector is compiled. `node` is the route's. */
MUST_CHECK bool complete_encoding(const struct completion *completion, struct route_settings *route,
                                  const struct node *node);
