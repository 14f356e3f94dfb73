/* What SIGHUP does first: reads the file again, with its secret files, and finds out whether it can be used.
 */
#pragma once

#include "cli/crew.h"

/* Yields a crew that is registered and not yet started. Blocks while it asks the database. */
MUST_CHECK bool reload(const struct invocation *invocation, const struct settings *running,
                       struct crew **crew, struct error *error);

MUST_CHECK bool check_admin_is_same(const struct settings *running, const struct settings *next,
                                    struct error *error);
/* The old route goes on for a moment beside its successor, and must not park under other rules. `running` is
 * NULL unless this is a reload. */
MUST_CHECK bool check_can_take_over(const struct settings *running, const struct route_settings *route,
                                    struct error *error);
