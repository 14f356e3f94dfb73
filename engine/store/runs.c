#include "store/runs.h"

#include <stdio.h>
#include <string.h>

bool run_begin(struct session *session, int32_t route_id, const struct plan_request *request, int64_t *run_id,
               struct error *error)
{
    return session_number(session, "select siding._begin_run($1, $2)",
                          ARGUMENTS(NUMBER(route_id), BOOLEAN(request->group_key != NULL)), run_id, error);
}

bool run_end(struct session *session, int32_t route_id, int64_t run_id, struct run_ending ending,
             struct error *error)
{
    return session_query(session, "select siding._update_run($1, $2, $3, $4, $5, $6)",
                         ARGUMENTS(NUMBER(route_id), NUMBER(run_id), NUMBER(ending.delivered),
                                   NUMBER(ending.failed), NUMBER(ending.remaining), ending.outcome),
                         NULL, error);
}

static void add_state(struct backlog *backlog, const struct rows *rows, size_t row)
{
    size_t used = strlen(backlog->groups_by_state);
    (void)snprintf(backlog->groups_by_state + used, sizeof backlog->groups_by_state - used, "%s%s %s",
                   used == 0 ? "" : ", ", rows_cell(rows, row, 1), rows_cell(rows, row, 0));
    backlog->groups += strtoll(rows_cell(rows, row, 1), NULL, 10);
    backlog->messages += strtoll(rows_cell(rows, row, 2), NULL, 10);
}

bool run_backlog(struct session *session, const char *route, const struct plan_request *request,
                 int64_t through_id, struct backlog *taken, struct backlog *left, struct error *error)
{
    struct rows rows = {0};
    bool ok = session_query(session, "select * from siding._remaining(siding._present_name($1), $2, $3)",
                            ARGUMENTS(route, request->group_key, NUMBER(through_id)), &rows, error);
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
