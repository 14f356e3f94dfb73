#include "base/numbers.h"
#include "base/system.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/signals.h"
#include "config/quantity.h"
#include "route/drain_run.h"
#include "store/runs.h"

#include <string.h>
#include <unistd.h>

enum {
    CONCURRENCY_MAX = 10000
};

static const char *const ENDINGS[] = {
    [DRAIN_FINISHED] = "finished", [DRAIN_OUT_OF_TIME] = "out of time", [DRAIN_INTERRUPTED] = "interrupted",
    [DRAIN_PAUSED] = "paused",     [DRAIN_MAINTENANCE] = "maintenance",
};

struct batch {
    struct invocation *invocation;
    struct signals signals;
    struct drain_run run;
    int64_t concurrency; /* 0: each route's own */
    struct rows report;
};

static bool read_options(struct batch *batch, struct error *error)
{
    const char *concurrency = batch->invocation->options[OPTION_CONCURRENCY];
    const char *max_time = batch->invocation->options[OPTION_MAX_TIME];
    if (concurrency != NULL && (!quantity_count(concurrency, &batch->concurrency, error) ||
                                batch->concurrency < 1 || batch->concurrency > CONCURRENCY_MAX))
        return error_set(error, "--concurrency: \"%s\" is not a whole number from 1 to %d", concurrency,
                         CONCURRENCY_MAX);
    int64_t max_time_ms = 0;
    if (max_time != NULL && !quantity_duration(max_time, &max_time_ms, error))
        return error_prefix(error, "--max-time %s", max_time);
    int64_t now_ms = system_now_ms();
    batch->run.deadline_ms = max_time == NULL ? NEVER_MS : now_ms + min_i64(max_time_ms, NEVER_MS - now_ms);
    return true;
}

static void add_remaining(struct batch *batch, const struct backlog *remaining)
{
    report_number(&batch->report, "remaining", remaining->messages);
    report_text(&batch->report, "remaining_groups", remaining->groups_by_state);
    if (remaining->messages > 0 && !has_option(batch->invocation, OPTION_DRY_RUN))
        batch->invocation->status = EXIT_STILL_PARKED;
}

static bool preview_route(struct batch *batch, struct route_settings *route, struct error *error)
{
    struct invocation *invocation = batch->invocation;
    struct backlog taken;
    struct backlog left;
    bool ok = open_route(invocation, route, NULL, error) &&
              run_backlog(invocation->session, route->stored_name, &batch->run.request, INT64_MAX, &taken,
                          &left, error);
    close_database(invocation);
    if (!ok)
        return false;
    report_text(&batch->report, "route", route->name);
    report_number(&batch->report, "groups_to_take", taken.groups);
    report_number(&batch->report, "messages_to_send", taken.messages);
    add_remaining(batch, &left);
    return true;
}

static bool drain_route(struct batch *batch, struct route_settings *configured, struct error *error)
{
    struct invocation *invocation = batch->invocation;
    int32_t route_id = 0;
    bool ok = open_route(invocation, configured, &route_id, error) &&
              run_begin(invocation->session, route_id, &batch->run.request, &batch->run.id, error);
    close_database(invocation);

    struct route_settings route = *configured;
    if (batch->concurrency > 0)
        route.policy.concurrency = (int32_t)batch->concurrency;
    struct drain_summary summary;
    struct backlog remaining;
    ok = ok &&
         drain_run(batch->signals.base, invocation->settings, &route, route_id, &batch->run, &summary,
                   error) &&
         open_database(invocation, error) &&
         run_backlog(invocation->session, route.name, &batch->run.request, summary.through_id, NULL,
                     &remaining, error) &&
         run_end(invocation->session, route_id, batch->run.id,
                 (struct run_ending){summary.delivered, summary.failed, remaining.messages,
                                     ENDINGS[summary.ending]},
                 error);
    close_database(invocation);
    if (!ok)
        return false;
    report_text(&batch->report, "route", route.name);
    report_text(&batch->report, "outcome", ENDINGS[summary.ending]);
    report_number(&batch->report, "delivered", summary.delivered);
    report_number(&batch->report, "failed", summary.failed);
    add_remaining(batch, &remaining);
    return true;
}

static bool drain(struct invocation *invocation, struct error *error)
{
    const struct settings *settings = invocation->settings;
    bool dry_run = has_option(invocation, OPTION_DRY_RUN);
    struct batch batch = {.invocation = invocation};
    batch.run = (struct drain_run){
        .request = {invocation->options[OPTION_GROUP], has_option(invocation, OPTION_INCLUDE_BLOCKED)},
        .interrupted = &batch.signals.stop_asked,
        .shows_progress = isatty(STDERR_FILENO),
    };
    if (!read_options(&batch, error))
        return usage_error(invocation, error);

    signals_init(&batch.signals, &settings->log);
    bool ok = true;
    for (size_t i = 0; i < settings->route_count && (ok || !batch.signals.stop_asked); i++) {
        struct error trouble = {0};
        if (!route_is_chosen(invocation, &settings->routes[i]) ||
            (dry_run ? preview_route : drain_route)(&batch, &settings->routes[i], &trouble))
            continue;
        /* A route that fails does not stop the others. The caller prints the last error. */
        if (!ok && strcmp(trouble.message, error->message) != 0)
            output_problem("error", error);
        *error = trouble;
        ok = false;
    }
    if (rows_count(&batch.report) > 0)
        output_rows(&batch.report, has_option(invocation, OPTION_JSON));
    rows_deinit(&batch.report);
    signals_deinit(&batch.signals);
    return ok;
}

const struct command DRAIN_COMMAND = {
    .name = "drain",
    .options = TAKES(OPTION_ROUTE) | TAKES(OPTION_GROUP) | TAKES(OPTION_INCLUDE_BLOCKED) |
               TAKES(OPTION_CONCURRENCY) | TAKES(OPTION_MAX_TIME) | TAKES(OPTION_DRY_RUN) |
               TAKES(OPTION_JSON),
    .summary = "Deliver what is parked, oldest group first, and print a summary.",
    .scope = SCOPE_SOUND_ROUTES,
    .run = drain,
};
