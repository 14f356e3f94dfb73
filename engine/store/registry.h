/* Makes a file's routes known to the database, unless one of them would be taken for another route, or no
 * longer fits what it has parked. See docs/renaming.md. A refusal sets `is_users_input`. The registry borrows
 * its members, and blocks the caller's thread.
 *
 * Both functions complete `route`, which is one of the file's, with what only the database knows about a
 * renamed route: its identity name, its stored name and its consumer group. So call one before the route is
 * copied or started. */
#pragma once

#include "store/session.h"

struct registry {
    struct session *session;
    struct settings *file;
    const struct settings *replaced; /* in a reload, the file whose routes are about to stop; else NULL */
    bool applies_group_by;           /* the caller will move the parked messages to their new groups */
};

/* Changes nothing in the database, and works before a migration too. */
MUST_CHECK bool registry_check(const struct registry *registry, struct route_settings *route,
                               struct error *error);
/* Checks the route, renames it if it asks for that, and brings its settings up to date. */
MUST_CHECK bool registry_enter(const struct registry *registry, struct route_settings *route,
                               int32_t *route_id, struct error *error);
