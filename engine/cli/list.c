/* The commands that print one view. */
#include "cli/command.h"
#include "cli/output.h"
#include "store/views.h"

#include <stdio.h>
#include <string.h>

static bool check_state(const char *state, struct error *error)
{
    static const char *const states[] = {"ready", "retrying", "blocked", "held", "waiting"};
    for (size_t i = 0; state != NULL && i < COUNT_OF(states); i++) {
        if (strcmp(state, states[i]) == 0)
            return true;
    }
    return state == NULL ||
           error_set(error, "--state: \"%s\" is not ready, retrying, blocked, held or waiting", state);
}

/* In a table, `remarks` follow the view if there are any. */
static bool list(struct invocation *invocation, view_fn *view, view_fn *remarks, struct error *error)
{
    struct view_filter filter;
    if (!read_filter(invocation, &filter, error) || !check_state(filter.state, error))
        return usage_error(invocation, error);
    struct session *session = NULL;
    struct rows rows = {0};
    bool ok = open_views(invocation, filter.route, &session, error) && view(session, &filter, &rows, error);
    if (ok) {
        output_rows(&rows, filter.complete);
        output_if_cut_short(&rows, filter.limit);
    }
    rows_deinit(&rows);
    struct rows further = {0};
    ok = ok && (remarks == NULL || filter.complete || remarks(session, &filter, &further, error));
    if (ok && rows_count(&further) > 0) {
        putchar('\n');
        output_rows(&further, false);
    }
    rows_deinit(&further);
    session_free(session);
    return ok;
}

static bool status(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_routes, view_hot_spots, error);
}

static bool groups(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_groups, NULL, error);
}

static bool reasons(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_reasons, NULL, error);
}

static bool history(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_history, NULL, error);
}

static bool runs(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_drain_runs, NULL, error);
}

static bool files(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_files, NULL, error);
}

#define LISTING (TAKES(OPTION_DATABASE) | TAKES(OPTION_ROUTE) | TAKES(OPTION_JSON))

const struct command LIST_COMMANDS[] = {
    {.name = "status",
     .options = LISTING,
     .summary = "Show each route's state, how much is parked, and its hot spots.",
     .run = status},
    {.name = "groups",
     .options = LISTING | TAKES(OPTION_STATE) | TAKES(OPTION_LIMIT),
     .summary = "List the parked groups, oldest first.",
     .run = groups},
    {.name = "reasons",
     .options = LISTING | TAKES(OPTION_LIMIT),
     .summary = "Count the failed groups by cause.",
     .run = reasons},
    {.name = "history",
     .options = LISTING | TAKES(OPTION_GROUP) | TAKES(OPTION_LIMIT),
     .summary = "Show who did what, newest last.",
     .run = history},
    {.name = "runs",
     .options = LISTING | TAKES(OPTION_LIMIT),
     .summary = "List the runs of siding drain, newest last.",
     .run = runs},
    {.name = "files",
     .options = LISTING | TAKES(OPTION_LIMIT),
     .summary = "List the files that were taken in, newest last.",
     .run = files},
    {0},
};
