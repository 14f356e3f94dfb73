/* The questions that commands ask of the views. */
#pragma once

#include "store/round_store.h"
#include "store/session.h"

/* With `complete`, every column; otherwise what fits a terminal. */
MUST_CHECK bool report_routes(struct session *session, bool complete, struct rows *rows, struct error *error);

struct backlog {
    int64_t groups;
    int64_t messages;
    char groups_by_state[160]; /* "2 blocked, 1 retrying" */
};

/* What is parked up to `through_id`, within the request's scope. If `taken` is not NULL, it gets the part
 * that a drain would take, and `left` the rest. */
MUST_CHECK bool report_backlog(struct session *session, const char *route, const struct plan_request *request,
                               int64_t through_id, struct backlog *taken, struct backlog *left,
                               struct error *error);
