/* The stage `enrich`, which stands before a route's target. Each try is two requests: the first goes to a
 * service, and its answer is the body of the second. It runs on the route's loop, as a target does. */
#pragma once

#include "target/target.h"

/* As target_new, but with this stage in front if the route has it. */
struct target *enriched_target_new(struct event_base *base, const struct route_settings *route,
                                   const struct log *log, target_done_fn *done, void *context);
