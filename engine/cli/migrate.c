#include "cli/command.h"
#include "cli/listeners.h"
#include "cli/output.h"
#include "store/schema.h"

#include <stdio.h>
#include <string.h>

static void print_applied(const struct rows *applied, bool dry_run)
{
    const char *verb = dry_run ? "would apply" : "applied";
    for (size_t i = 0; i < rows_count(applied); i++) {
        if (strncmp(rows_cell(applied, i, 0), "sql/", 4) != 0)
            printf("%s %s\n", verb, rows_cell(applied, i, 0));
    }
    if (rows_count(applied) > 0)
        printf("%s the views, functions and grants\n", verb);
    if (!dry_run || rows_count(applied) == 0)
        puts("schema siding is up to date");
}

static bool check_listeners(const struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    for (size_t i = 0; i < settings->route_count; i++) {
        if (!check_route_listener(invocation, &settings->routes[i], error))
            return error_prefix(error, "route \"%s\"", settings->routes[i].name);
    }
    return check_admin_listener(settings, error);
}

static bool migrate(struct invocation *invocation, struct error *error)
{
    struct settings *settings = invocation->settings;
    bool dry_run = has_option(invocation, OPTION_DRY_RUN);
    struct registry registry = {.file = settings};
    struct rows applied = {0};
    struct error warning = {0};
    bool is_current = false;
    bool ok = (!dry_run || check_listeners(invocation, error)) &&
              session_open(&settings->database, &registry.session, error) &&
              schema_check_server(registry.session, &is_current, error) &&
              check_chosen_routes(invocation, &registry, error) &&
              schema_migrate(registry.session, dry_run, &applied, &warning, error);
    if (warning.message[0] != '\0')
        output_problem("warning", &warning);
    if (ok && has_option(invocation, OPTION_JSON))
        output_rows(&applied, true);
    else if (ok)
        print_applied(&applied, dry_run);
    for (size_t i = 0; ok && !dry_run && i < settings->route_count; i++) {
        int32_t route_id = 0;
        ok = registry_enter(&registry, &settings->routes[i], &route_id, error);
    }
    rows_deinit(&applied);
    session_free(registry.session);
    return ok;
}

const struct command MIGRATE_COMMAND = {
    .name = "migrate",
    .options = TAKES(OPTION_DRY_RUN) | TAKES(OPTION_JSON),
    .summary = "Create or upgrade schema siding, and register the file's routes.",
    .run = migrate,
};
