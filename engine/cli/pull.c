#include "cli/command.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "config/connector.h"
#include "source/feed.h"

#include <unistd.h>

/* The caller goes on after a failure, so that one route does not stop the others. */
static bool pull_route(struct invocation *invocation, struct route_settings *route, struct signals *signals,
                       struct rows *report)
{
    struct intake_route intake = {route, .drain_wakeup = -1};
    struct error error = {0};
    bool ok = open_route(invocation, route, &intake.id, &error);
    close_database(invocation);

    struct feed feed;
    feed_init(&feed, signals->base, invocation->settings, intake, &signals->stop_asked);
    feed.shows_progress = isatty(STDERR_FILENO);
    bool was_done_elsewhere = false;
    ok = ok && feed_run_once(&feed, &was_done_elsewhere, &error);
    const char *success = was_done_elsewhere ? "done by another process" : "finished";
    report_text(report, "route", feed.log.route);
    report_text(report, "outcome", ok && feed.set_aside_count == 0 ? success : "failed");
    report_number(report, "pages_or_files", feed.unit_count);
    report_number(report, "messages", feed.message_count);
    report_number(report, "set_aside", feed.set_aside_count);
    if (!ok) {
        error_prefix(&error, "route \"%s\"", route->name);
        output_problem("error", &error);
    }
    ok = ok && feed.set_aside_count == 0;
    feed_deinit(&feed);
    return ok;
}

static bool pull(struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    struct signals signals;
    signals_init(&signals, &settings->log);
    struct rows report = {0};
    for (size_t i = 0; i < settings->route_count; i++) {
        struct route_settings *route = &settings->routes[i];
        if (route->source.kind->reader == READER_FEED && route_is_chosen(invocation, route) &&
            !pull_route(invocation, route, &signals, &report))
            invocation->status = EXIT_FAILED;
    }
    bool has_route = rows_count(&report) > 0;
    if (has_route)
        output_rows(&report, has_option(invocation, OPTION_JSON));
    rows_deinit(&report);
    signals_deinit(&signals);
    if (has_route)
        return true;
    error_set(error, "no chosen route has the source pull or files");
    return usage_error(invocation, error);
}

const struct command PULL_COMMAND = {
    .name = "pull",
    .options = TAKES(OPTION_ROUTE) | TAKES(OPTION_JSON),
    .summary = "Pull once, or take in the files that are there. run or drain then delivers.",
    .run = pull,
};
