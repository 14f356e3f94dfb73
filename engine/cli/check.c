#include "batch/intake/feed.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/sample.h"
#include "source/source.h"
#include "store/schema.h"
#include "target/target.h"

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

typedef bool check_end_fn(const struct route_settings *route, struct error *warning, struct error *error);

static bool check_end(const struct route_settings *route, const char *end, check_end_fn *connect)
{
    struct error warning = {0};
    struct error error = {0};
    bool connected = connect(route, &warning, &error);
    if (connected)
        printf("route \"%s\": %s connected\n", route->name, end);
    if (warning.message[0] != '\0') {
        error_prefix(&warning, "route \"%s\"", route->name);
        output_problem("warning", &warning);
    }
    if (!connected) {
        error_prefix(&error, "route \"%s\"", route->name);
        output_problem("error", &error);
    }
    return connected;
}

/* Goes on after a failure, so that one run names everything that is away. */
static bool check_connections(const struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    size_t tried = 1;
    size_t connected = check_database(invocation, error);
    if (connected == 0)
        output_problem("error", error);
    for (size_t i = 0; i < settings->route_count; i++) {
        const struct route_settings *route = &settings->routes[i];
        if (!route_is_chosen(invocation, route))
            continue;
        bool has_broker = source_reader(route->source.kind) == READER_SUBSCRIBER;
        if (has_broker || feed_can_be_checked(route)) {
            tried++;
            connected += check_end(route, "source", has_broker ? source_check : feed_check);
        }
        if (target_can_be_checked(route)) {
            tried++;
            connected += check_end(route, "target", target_check);
        }
    }
    return connected == tried || error_set(error, "%zu of %zu connections failed", tried - connected, tried);
}

static bool check(struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    if (!has_option(invocation, OPTION_SAMPLE) &&
        (has_option(invocation, OPTION_KEY) || has_option(invocation, OPTION_HEADER) ||
         has_option(invocation, OPTION_PROPERTY))) {
        error_set(error, "--key, --header and --property go with --sample");
        return usage_error(invocation, error);
    }
    printf("%s is valid: %zu route%s\n", invocation->config_path, settings->written_route_count,
           settings->written_route_count == 1 ? "" : "s");
    for (size_t i = 0; i < settings->warnings.count; i++) {
        struct error warning;
        error_set(&warning, "%s", settings->warnings.items[i]);
        output_problem("warning", &warning);
    }
    return (!has_option(invocation, OPTION_SAMPLE) || show_sample(invocation, error)) &&
           (!has_option(invocation, OPTION_CONNECT) || check_connections(invocation, error));
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .options = TAKES(OPTION_CONNECT) | TAKES(OPTION_ROUTE) | TAKES(OPTION_SAMPLE) | TAKES(OPTION_KEY) |
               TAKES(OPTION_HEADER) | TAKES(OPTION_PROPERTY),
    .summary = "Validate the configuration file, and show what a sample message would become.",
    .run = check,
};
