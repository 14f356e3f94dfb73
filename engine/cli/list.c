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

static bool add_remarks(struct session *session, const struct view_filter *filter, view_fn *view,
                        struct error *error)
{
    struct rows rows = {0};
    bool ok = view(session, filter, &rows, error);
    if (ok && rows_count(&rows) > 0) {
        putchar('\n');
        output_rows(&rows, false);
    }
    rows_deinit(&rows);
    return ok;
}

/* In a table, each of the `remarks` follows the view if it has rows. That list ends with NULL, or is NULL. */
static bool list(struct invocation *invocation, view_fn *view, view_fn *const *remarks, struct error *error)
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
    for (; ok && !filter.complete && remarks != NULL && *remarks != NULL; remarks++)
        ok = add_remarks(session, &filter, *remarks, error);
    session_free(session);
    return ok;
}

static bool status(struct invocation *invocation, struct error *error)
{
    static view_fn *const remarks[] = {view_troubles, view_hot_spots, NULL};
    return list(invocation, view_routes, remarks, error);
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
     .summary = "Show each route's state and its cause, what is parked or dropped, and hot spots.",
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
