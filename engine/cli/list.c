/* The commands that print one view. */
#include "cli/command.h"
#include "cli/output.h"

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

static bool list(struct invocation *invocation, struct error *error)
{
    struct view_filter filter;
    if (!read_filter(invocation, &filter, error) || !check_state(filter.state, error))
        return usage_error(invocation, error);

    const struct view *view = invocation->command->view;
    struct rows rows = {0};
    bool ok = open_views(invocation, filter.route, error) &&
              view_read(invocation->session, view, &filter, &rows, error);
    if (ok) {
        output_rows(&rows, filter.complete);
        output_if_cut_short(&rows, filter.limit);
    }
    rows_deinit(&rows);
    while (ok && !filter.complete && (view = view->remarks) != NULL) {
        struct rows remarks = {0};
        ok = view_read(invocation->session, view, &filter, &remarks, error);
        if (ok && rows_count(&remarks) > 0) {
            putchar('\n');
            output_rows(&remarks, false);
        }
        rows_deinit(&remarks);
    }
    return ok;
}

#define LISTING(shown, more)                                                                                 \
    .view = &(shown), .options = TAKES(OPTION_DATABASE) | TAKES(OPTION_ROUTE) | TAKES(OPTION_JSON) | (more), \
    .run = list

const struct command LIST_COMMANDS[] = {
    {.name = "status",
     LISTING(VIEW_ROUTES, 0),
     .summary = "Show each route's state and its cause, what is parked or dropped, and hot spots."},
    {.name = "groups",
     LISTING(VIEW_GROUPS, TAKES(OPTION_STATE) | TAKES(OPTION_LIMIT)),
     .summary = "List the parked groups, oldest first."},
    {.name = "reasons",
     LISTING(VIEW_REASONS, TAKES(OPTION_LIMIT)),
     .summary = "Count the failed groups by cause."},
    {.name = "history",
     LISTING(VIEW_HISTORY, TAKES(OPTION_GROUP) | TAKES(OPTION_LIMIT)),
     .summary = "Show who did what, newest last."},
    {.name = "runs",
     LISTING(VIEW_DRAIN_RUNS, TAKES(OPTION_LIMIT)),
     .summary = "List the runs of siding drain, newest last."},
    {.name = "files",
     LISTING(VIEW_FILES, TAKES(OPTION_LIMIT)),
     .summary = "List the files that were taken in, newest last."},
    {0},
};
