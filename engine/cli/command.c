#include "cli/command.h"

#include "store/schema.h"

#include <string.h>

bool route_is_chosen(const struct invocation *invocation, const struct route_settings *route)
{
    for (size_t i = 0; i < invocation->route_names.count; i++) {
        if (strcmp(invocation->route_names.items[i], route->name) == 0)
            return true;
    }
    return invocation->route_names.count == 0;
}

bool open_database(const struct invocation *invocation, struct session **session, struct error *error)
{
    return session_open(&invocation->settings->database, session, error) && schema_check(*session, error);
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
