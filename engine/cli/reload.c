#include "cli/reload.h"

bool check_admin_is_same(const struct settings *running, const struct settings *next, struct error *error)
{
    return admin_settings_equal(&running->admin, &next->admin) ||
           error_set(error, "admin has changed, which takes a restart");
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

struct route_set *chosen_routes(struct settings *settings, const struct invocation *invocation)
{
    struct route_set *set = route_set_new(settings);
    for (size_t i = 0; i < settings->route_count; i++) {
        if (route_is_chosen(invocation, &settings->routes[i]))
            route_set_add(set, &settings->routes[i]);
    }
    return set;
}

bool reload(const struct invocation *invocation, const struct settings *running, struct route_set **set,
            struct error *error)
{
    struct settings *next = NULL;
    *set = NULL;
    if (!settings_load(invocation->config_path, SCOPE_SOUND_ROUTES, &next, error))
        return false;
    struct route_set *candidate = chosen_routes(next, invocation);
    struct session *session = NULL;
    bool ok = check_route_names(invocation, next, error) && check_admin_is_same(running, next, error) &&
              (strings_equal(running->state_directory, next->state_directory) ||
               error_set(error, "state_directory has changed, which takes a restart")) &&
              check_no_new_fault(invocation, running, next, error) &&
              session_open(&next->database, &session, error) &&
              route_set_register(candidate, session, running, error);
    session_free(session);
    if (ok)
        *set = candidate;
    else
        route_set_free(candidate);
    return ok;
}
