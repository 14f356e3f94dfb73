#include "cli/command.h"

#include "cli/output.h"
#include "config/quantity.h"
#include "store/last_action.h"
#include "store/schema.h"

#include <string.h>

enum {
    LIMIT_DEFAULT = 100,
    LIMIT_MAX = 100000
};

bool route_is_chosen(const struct invocation *invocation, const struct route_settings *route)
{
    for (size_t i = 0; i < invocation->route_names.count; i++) {
        const char *name = invocation->route_names.items[i];
        if (strcmp(name, route->name) == 0 || (route->owner != NULL && strcmp(name, route->owner) == 0))
            return true;
    }
    return invocation->route_names.count == 0;
}

bool check_route_names(const struct invocation *invocation, const struct settings *settings,
                       struct error *error)
{
    for (size_t i = 0; i < invocation->route_names.count; i++) {
        const char *name = invocation->route_names.items[i];
        if (settings_find_route(settings, name) == NULL) {
            error_set(error, "--route: %s has no route \"%s\"", invocation->config_path, name);
            return usage_error(invocation, error);
        }
    }
    return true;
}

bool check_chosen_routes(const struct invocation *invocation, const struct registry *registry,
                         struct error *error)
{
    for (size_t i = 0; i < registry->file->route_count; i++) {
        struct route_settings *route = &registry->file->routes[i];
        if (route_is_chosen(invocation, route) && !registry_check(registry, route, error))
            return false;
    }
    return true;
}

bool open_database(struct invocation *invocation, struct error *error)
{
    return session_open(&invocation->database, &invocation->session, error) &&
           schema_check(invocation->session, error);
}

void close_database(struct invocation *invocation)
{
    session_free(invocation->session);
    invocation->session = NULL;
}

bool open_route(struct invocation *invocation, struct route_settings *route, int32_t *route_id,
                struct error *error)
{
    if (!open_database(invocation, error))
        return false;
    const struct registry registry = {.session = invocation->session, .file = invocation->settings};
    return route_id == NULL ? registry_check(&registry, route, error)
                            : registry_enter(&registry, route, route_id, error);
}

bool open_views(struct invocation *invocation, const char *route, struct error *error)
{
    bool is_known = true;
    bool ok = session_open_to(&invocation->database, SERVER_PREFER_PRIMARY, &invocation->session, error) &&
              schema_check(invocation->session, error) &&
              (route == NULL || view_knows_route(invocation->session, route, &is_known, error));
    if (ok && !is_known) {
        error_set(error, "--route: there is no route \"%s\"", route);
        error_hint(error, "siding status lists those that you may see");
        ok = usage_error(invocation, error);
    }
    return ok;
}

bool acts_on_message(const struct command *command)
{
    return strncmp(command->operands, "MESSAGE-ID", strlen("MESSAGE-ID")) == 0;
}

void keep_action(struct invocation *invocation)
{
    const char *operand = invocation->operands[0];
    struct acted_on subject = acts_on_message(invocation->command) ? (struct acted_on){.message_id = operand}
                                                                   : (struct acted_on){.route = operand};
    struct error rewind = {0};
    struct error error = {0};
    if ((invocation->session == NULL && !open_database(invocation, &error)) ||
        !last_action_keep(invocation->session, &invocation->database, subject, &rewind, &error)) {
        error_prefix(&error, "what was done stands, but a restore that takes it back may go unnoticed");
        output_problem("warning", &error);
    }
    if (rewind.message[0] != '\0')
        output_problem("warning", &rewind);
}

bool read_filter(const struct invocation *invocation, struct view_filter *filter, struct error *error)
{
    const char *const *options = invocation->options;
    *filter = (struct view_filter){options[OPTION_ROUTE], options[OPTION_GROUP], options[OPTION_STATE],
                                   invocation->command->options & TAKES(OPTION_LIMIT) ? LIMIT_DEFAULT : 0,
                                   has_option(invocation, OPTION_JSON)};
    if (invocation->route_names.count > 1)
        return error_set(error, "%s takes one --route at most", invocation->command->name);
    const char *limit = options[OPTION_LIMIT];
    if (limit != NULL &&
        (!quantity_count(limit, &filter->limit, error) || filter->limit < 1 || filter->limit > LIMIT_MAX)) {
        error_set(error, "--limit: \"%s\" is not a whole number from 1 to %d", limit, LIMIT_MAX);
        return error_hint(error, "siding export writes any number of rows");
    }
    return true;
}

bool check_message_id(const struct invocation *invocation, const char *text, struct error *error)
{
    int64_t id = 0;
    if (quantity_count(text, &id, error))
        return true;
    error_set(error, "\"%s\" is not a message's id", text);
    error_hint(error, "siding show ROUTE GROUP lists the ids");
    return usage_error(invocation, error);
}

bool usage_error(const struct invocation *invocation, struct error *error)
{
    error->is_users_input = true;
    if (error->hint[0] == '\0' && invocation->command == NULL)
        error_hint(error, "siding --help lists the commands");
    else if (error->hint[0] == '\0')
        error_hint(error, "see siding %s --help", invocation->command->name);
    return false;
}
