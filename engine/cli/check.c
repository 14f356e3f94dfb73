#include "cli/command.h"
#include "cli/output.h"
#include "source/source.h"
#include "store/schema.h"

#include <stdio.h>

static bool check_database(const struct invocation *invocation, struct error *error)
{
    struct session *session = NULL;
    bool is_current = false;
    bool ok = session_open(&invocation->settings->database, &session, error) &&
              schema_check_server(session, &is_current, error);
    session_free(session);
    if (ok)
        printf("database: connected%s\n", is_current ? "" : "; run siding migrate before siding run");
    return ok;
}

static bool check_source(const struct route_settings *route, struct error *error)
{
    struct error warning = {0};
    if (!source_check(route, &warning, error))
        return error_prefix(error, "route \"%s\"", route->name);
    printf("route \"%s\": source connected\n", route->name);
    if (warning.message[0] != '\0') {
        error_prefix(&warning, "route \"%s\"", route->name);
        output_problem("warning", &warning);
    }
    return true;
}

/* Goes on after a failure, so that one run names everything that is away. */
static bool check_connections(const struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    size_t failures = 0;
    for (size_t i = 0; i <= settings->route_count; i++) {
        struct error failure = {0};
        if (!(i == 0 ? check_database(invocation, &failure)
                     : check_source(&settings->routes[i - 1], &failure))) {
            output_problem("error", &failure);
            failures++;
        }
    }
    return failures == 0 ||
           error_set(error, "%zu of %zu connections failed", failures, settings->route_count + 1);
}

static bool check(struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    printf("%s is valid: %zu route%s\n", invocation->config_path, settings->route_count,
           settings->route_count == 1 ? "" : "s");
    for (size_t i = 0; i < settings->warnings.count; i++) {
        struct error warning;
        error_set(&warning, "%s", settings->warnings.items[i]);
        output_problem("warning", &warning);
    }
    return !has_option(invocation, OPTION_CONNECT) || check_connections(invocation, error);
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .options = TAKES(OPTION_CONNECT),
    .summary = "Validate the configuration file.",
    .run = check,
};
