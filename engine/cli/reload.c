#include "cli/reload.h"

#include <string.h>

bool check_admin_is_same(const struct settings *running, const struct settings *next, struct error *error)
{
    return admin_settings_equal(&running->admin, &next->admin) ||
           error_set(error, "admin has changed, which takes a restart");
}

static const struct route_settings *successor_of(const struct route_settings *route,
                                                 const struct settings *next)
{
    for (size_t i = 0; i < next->route_count; i++) {
        if (strings_equal(next->routes[i].renamed_from, route->name))
            return &next->routes[i];
    }
    return settings_find_route(next, route->name);
}

/* The old routes go on for a moment beside the new ones, and must not park under another key. */
static bool check_needs_no_restart(const struct settings *running, const struct settings *next,
                                   struct error *error)
{
    for (size_t i = 0; i < running->route_count; i++) {
        const struct route_settings *route = &running->routes[i];
        const struct route_settings *successor = successor_of(route, next);
        if (successor != NULL && !strings_equal(route->grouping.spelling, successor->grouping.spelling))
            return error_set(error, "route \"%s\": group_by has changed, which takes a restart", route->name);
        if (successor != NULL &&
            !strings_equal(order_kind_name(&route->order), order_kind_name(&successor->order)))
            return error_set(error, "route \"%s\": its kind of order has changed, which takes a restart",
                             route->name);
    }
    return true;
}

bool reload(const struct invocation *invocation, const struct settings *running, struct crew **crew,
            struct error *error)
{
    struct settings *next = NULL;
    *crew = NULL;
    if (!settings_load(invocation->config_path, SCOPE_ALL, &next, error))
        return false;
    struct crew *candidate = crew_new(next);
    struct session *session = NULL;
    bool ok = check_route_names(invocation, next, error) && check_admin_is_same(running, next, error) &&
              check_needs_no_restart(running, next, error) &&
              session_open(&next->database, &session, error) &&
              crew_register(candidate, invocation, session, running, error);
    session_free(session);
    if (ok)
        *crew = candidate;
    else
        crew_free(candidate);
    return ok;
}
