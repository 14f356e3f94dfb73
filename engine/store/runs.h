/* Records a `siding drain`, and counts what it has left parked. Each call borrows a session, and blocks. */
#pragma once

#include "store/round_store.h"
#include "store/session.h"

MUST_CHECK bool run_begin(struct session *session, int32_t route_id, const struct plan_request *request,
                          int64_t *run_id, struct error *error);

struct run_ending {
    int64_t delivered;
    int64_t failed;
    int64_t remaining;
    const char *outcome;
};

MUST_CHECK bool run_end(struct session *session, int32_t route_id, int64_t run_id, struct run_ending ending,
                        struct error *error);

struct backlog {
    int64_t groups;
    int64_t messages;
    char groups_by_state[160]; /* "2 blocked, 1 retrying" */
};

/* What is parked up to `through_id`, within the request's scope. If `taken` is not NULL, it gets the part
 * that a drain would take, and `left` the rest. */
MUST_CHECK bool run_backlog(struct session *session, const char *route, const struct plan_request *request,
                            int64_t through_id, struct backlog *taken, struct backlog *left,
                            struct error *error);
