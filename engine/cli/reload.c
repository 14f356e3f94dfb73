#include "cli/reload.h"

#include <string.h>

bool check_admin_is_same(const struct settings *running, const struct settings *next, struct error *error)
{
    return admin_settings_equal(&running->admin, &next->admin) ||
           error_set(error, "admin has changed, which takes a restart");
}

static bool check_state_directory_is_same(const struct settings *running, const struct settings *next,
                                          struct error *error)
{
    return strings_equal(running->state_directory, next->state_directory) ||
           error_set(error, "state_directory has changed, which takes a restart");
}

bool check_can_take_over(const struct settings *running, const struct route_settings *route,
                         struct error *error)
{
    if (running == NULL || route->fault != NULL)
        return true;
    const struct route_settings *old = settings_find_route(running, route->name);
    if (old == NULL && route->renamed_from != NULL)
        old = settings_find_route(running, route->renamed_from);
    if (old == NULL || old->fault != NULL)
        return true;
    if (!strings_equal(old->grouping.spelling, route->grouping.spelling))
        return error_set(error, "route \"%s\": group_by has changed, which takes a stop of the route",
                         route->name);
    return strings_equal(order_kind_name(&old->order), order_kind_name(&route->order)) ||
           error_set(error, "route \"%s\": its kind of order has changed, which takes a stop of the route",
                     route->name);
}

/* A slip in the file must stop nothing. But a route that was wrong before does not keep the others from being
 * reloaded. */
static bool check_no_new_fault(const struct invocation *invocation, const struct settings *running,
                               const struct settings *next, struct error *error)
{
    for (size_t i = 0; i < next->route_count; i++) {
        const struct route_settings *route = &next->routes[i];
        const struct route_settings *old = settings_find_route(running, route->name);
        if (route->fault != NULL && route_is_chosen(invocation, route) &&
            (old == NULL || old->fault == NULL)) {
            *error = *route->fault;
            return false;
        }
    }
    return true;
}

bool reload(const struct invocation *invocation, const struct settings *running, struct crew **crew,
            struct error *error)
{
    struct settings *next = NULL;
    *crew = NULL;
    if (!settings_load(invocation->config_path, SCOPE_SOUND_ROUTES, &next, error))
        return false;
    struct crew *candidate = crew_new(next, invocation);
    struct session *session = NULL;
    bool ok = check_route_names(invocation, next, error) && check_admin_is_same(running, next, error) &&
              check_state_directory_is_same(running, next, error) &&
              check_no_new_fault(invocation, running, next, error) &&
              session_open(&next->database, &session, error) &&
              crew_register(candidate, session, running, error);
    session_free(session);
    if (ok)
        *crew = candidate;
    else
        crew_free(candidate);
    return ok;
}
