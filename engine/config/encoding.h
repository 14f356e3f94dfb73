/* Checks a route's `encoding`, which says how the bodies from its source are written. It runs on the thread
 * that loads the file. */
#pragma once

#include "config/completion.h"
#include "config/keys.h"

MUST_CHECK bool check_encoding(const struct value *value, struct error *error);
/* Call it before any selector is compiled. `node` is the route's. */
MUST_CHECK bool complete_encoding(const struct completion *completion, struct route_settings *route,
                                  const struct node *node);
