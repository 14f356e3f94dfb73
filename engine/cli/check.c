#include "cli/command.h"
#include "cli/findings.h"
#include "cli/listeners.h"
#include "cli/output.h"
#include "cli/sample.h"
#include "config/connector.h"
#include "source/adapter.h"
#include "source/feed.h"
#include "store/schema.h"
#include "target/adapter.h"

/* The label is "warning" or "error". */
static void report_problem(struct findings *findings, struct finding finding, const char *label,
                           struct error problem)
{
    finding.outcome = label;
    finding.detail = problem.message;
    findings_add(findings, finding);
    if (finding.route != NULL)
        error_prefix(&problem, "route \"%s\"", finding.route);
    output_problem(label, &problem);
}

/* Returns how many of the chosen routes the database would refuse. */
static size_t count_refused_routes(const struct invocation *invocation, struct session *session,
                                   struct findings *findings)
{
    const struct registry registry = {.session = session, .file = invocation->settings};
    size_t refused = 0;
    for (size_t i = 0; i < registry.file->route_count; i++) {
        struct route_settings *route = &registry.file->routes[i];
        struct error error = {0};
        if (route->owner != NULL || !route_is_chosen(invocation, route) ||
            registry_check(&registry, route, &error))
            continue;
        findings_add(findings, (struct finding){.subject = "route",
                                                .route = route->name,
                                                .outcome = "error",
                                                .detail = error.message});
        output_problem("error", &error);
        refused++;
    }
    return refused;
}

static bool check_database(const struct invocation *invocation, struct findings *findings,
                           size_t *refused_routes)
{
    struct finding finding = {.subject = "database", .outcome = "connected"};
    struct session *session = NULL;
    struct error error = {0};
    bool is_current = false;
    bool connected = session_open(&invocation->settings->database, &session, &error) &&
                     schema_check_server(session, &is_current, &error);
    if (connected) {
        finding.detail = is_current ? NULL : "run siding migrate before siding run";
        findings_add(findings, finding);
        findings_tell(findings, "database: connected%s%s\n", is_current ? "" : "; ",
                      is_current ? "" : finding.detail);
        *refused_routes = count_refused_routes(invocation, session, findings);
    } else {
        report_problem(findings, finding, "error", error);
    }
    session_free(session);
    return connected;
}

typedef bool check_end_fn(const struct route_settings *route, struct error *warning, struct error *error);

static bool check_target(const struct route_settings *route, struct error *warning, struct error *error)
{
    return route->target.kind->adapter->check(&route->target, warning, error);
}

static bool check_end(const struct route_settings *route, const char *end, check_end_fn *connect,
                      struct findings *findings)
{
    const struct finding finding = {.subject = end, .route = route->name, .outcome = "connected"};
    struct error warning = {0};
    struct error error = {0};
    bool connected = connect(route, &warning, &error);
    if (connected) {
        findings_add(findings, finding);
        findings_tell(findings, "route \"%s\": %s connected\n", route->name, end);
    }
    if (warning.message[0] != '\0')
        report_problem(findings, finding, "warning", warning);
    if (!connected)
        report_problem(findings, finding, "error", error);
    return connected;
}

/* Returns how many of the ports could not be opened. */
static size_t count_bad_listeners(const struct invocation *invocation, struct findings *findings)
{
    const struct settings *settings = invocation->settings;
    struct error error = {0};
    size_t count = !check_admin_listener(settings, &error);
    if (count > 0)
        report_problem(findings, (struct finding){.subject = "admin"}, "error", error);
    for (size_t i = 0; i < settings->route_count; i++) {
        const struct route_settings *route = &settings->routes[i];
        if (route_is_chosen(invocation, route) && !check_route_listener(invocation, route, &error)) {
            report_problem(findings, (struct finding){.subject = "source", .route = route->name}, "error",
                           error);
            count++;
        }
    }
    return count;
}

/* Goes on after a failure, so that one run names everything that is away. */
static bool check_connections(const struct invocation *invocation, struct findings *findings,
                              struct error *error)
{
    const struct settings *settings = invocation->settings;
    size_t tried = 1 + count_bad_listeners(invocation, findings);
    size_t refused = 0;
    size_t connected = check_database(invocation, findings, &refused);
    for (size_t i = 0; i < settings->route_count; i++) {
        const struct route_settings *route = &settings->routes[i];
        if (!route_is_chosen(invocation, route))
            continue;
        check_end_fn *check_source = route->source.feed != NULL ? route->source.feed->check : NULL;
        if (route->source.kind->reader == READER_SUBSCRIBER)
            check_source = route->source.kind->adapter->check;
        if (check_source != NULL) {
            tried++;
            connected += check_end(route, "source", check_source, findings);
        }
        if (route->target.kind->adapter->check != NULL) {
            tried++;
            connected += check_end(route, "target", check_target, findings);
        }
    }
    if (connected < tried)
        return error_set(error, "%zu of %zu connections failed", tried - connected, tried);
    if (refused > 0) {
        error_set(error, "the database would refuse %zu route%s", refused, refused == 1 ? "" : "s");
        error->is_users_input = true;
    }
    return refused == 0;
}

static void report_file(const struct invocation *invocation, struct findings *findings)
{
    const struct settings *settings = invocation->settings;
    const struct finding finding = {.subject = "file", .outcome = "valid", .detail = invocation->config_path};
    findings_add(findings, finding);
    findings_tell(findings, "%s is valid: %zu route%s\n", invocation->config_path,
                  settings->written_route_count, settings->written_route_count == 1 ? "" : "s");
    for (size_t i = 0; i < settings->warnings.count; i++) {
        struct error warning;
        error_set(&warning, "%s", settings->warnings.items[i]);
        report_problem(findings, finding, "warning", warning);
    }
}

static bool check(struct invocation *invocation, struct error *error)
{
    if (!has_option(invocation, OPTION_SAMPLE) &&
        (has_option(invocation, OPTION_KEY) || has_option(invocation, OPTION_HEADER) ||
         has_option(invocation, OPTION_PROPERTY))) {
        error_set(error, "--key, --header and --property go with --sample");
        return usage_error(invocation, error);
    }
    struct findings findings = {.as_json = has_option(invocation, OPTION_JSON)};
    report_file(invocation, &findings);
    bool ok = (!has_option(invocation, OPTION_SAMPLE) || show_sample(invocation, &findings, error)) &&
              (!has_option(invocation, OPTION_CONNECT) || check_connections(invocation, &findings, error));
    if (findings.as_json)
        output_rows(&findings.rows, true);
    rows_deinit(&findings.rows);
    return ok;
}

const struct command CHECK_COMMAND = {
    .name = "check",
    .options = TAKES(OPTION_CONNECT) | TAKES(OPTION_ROUTE) | TAKES(OPTION_SAMPLE) | TAKES(OPTION_KEY) |
               TAKES(OPTION_HEADER) | TAKES(OPTION_PROPERTY) | TAKES(OPTION_JSON),
    .summary = "Validate the configuration file, and show what a sample message would become.",
    .run = check,
};
