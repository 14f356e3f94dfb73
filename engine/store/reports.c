#include "store/reports.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

bool report_routes(struct session *session, bool complete, struct rows *rows, struct error *error)
{
    const char *sql =
        complete ? "select * from siding.routes order by route"
                 : "select route, state, group_count as groups, message_count as messages, oldest_at,"
                   "       lag, last_delivered_at, last_error from siding.routes order by route";
    return session_query(session, sql, NO_ARGUMENTS, rows, error);
}

static void add_state(struct backlog *backlog, const struct rows *rows, size_t row)
{
    size_t used = strlen(backlog->groups_by_state);
    (void)snprintf(backlog->groups_by_state + used, sizeof backlog->groups_by_state - used, "%s%s %s",
                   used == 0 ? "" : ", ", rows_cell(rows, row, 1), rows_cell(rows, row, 0));
    backlog->groups += strtoll(rows_cell(rows, row, 1), NULL, 10);
    backlog->messages += strtoll(rows_cell(rows, row, 2), NULL, 10);
}

bool report_backlog(struct session *session, const char *route, const struct plan_request *request,
                    int64_t through_id, struct backlog *taken, struct backlog *left, struct error *error)
{
    char through[24];
    (void)snprintf(through, sizeof through, "%" PRId64, through_id);
    struct rows rows = {0};
    bool ok = session_query(session, "select * from siding._remaining($1, $2, $3)",
                            ARGUMENTS(route, request->group_key, through), &rows, error);
    *left = (struct backlog){0};
    if (taken != NULL)
        *taken = (struct backlog){0};
    for (size_t row = 0; row < rows_count(&rows); row++) {
        const char *state = rows_cell(&rows, row, 0);
        bool takes = strcmp(state, "ready") == 0 || strcmp(state, "retrying") == 0 ||
                     (request->include_blocked && strcmp(state, "blocked") == 0);
        add_state(takes && taken != NULL ? taken : left, &rows, row);
    }
    rows_deinit(&rows);
    return ok;
}
