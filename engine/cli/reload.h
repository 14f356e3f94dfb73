/* After SIGHUP, this reads the file and its secret files again, and finds out whether they can be used. The
 * caller owns the new route set. */
#pragma once

#include "cli/command.h"
#include "route/route_set.h"

/* Takes the settings, and returns a set of the routes that the command line chooses. */
struct route_set *chosen_routes(struct settings *settings, const struct invocation *invocation);

/* Yields a route set that is registered and not yet started. Blocks while it asks the database. */
MUST_CHECK bool reload(const struct invocation *invocation, const struct settings *running,
                       struct route_set **set, struct error *error);

MUST_CHECK bool check_admin_is_same(const struct settings *running, const struct settings *next,
                                    struct error *error);
