/* The commands that print one view. */
#include "cli/command.h"
#include "cli/output.h"
#include "store/views.h"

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

static bool list(struct invocation *invocation, view_fn *view, struct error *error)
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
    session_free(session);
    return ok;
}

static bool status(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_routes, error);
}

static bool groups(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_groups, error);
}

static bool reasons(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_reasons, error);
}

static bool history(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_history, error);
}

static bool runs(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_drain_runs, error);
}

static bool files(struct invocation *invocation, struct error *error)
{
    return list(invocation, view_files, error);
}

#define LISTING (TAKES(OPTION_DATABASE) | TAKES(OPTION_ROUTE) | TAKES(OPTION_JSON))

const struct command LIST_COMMANDS[] = {
    {.name = "status",
     .options = LISTING,
     .summary = "Show each route's state, and how much is parked.",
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
