/* Reads the views for the commands, and gives only the routes that the login may see. Each call blocks, and
 * the caller owns the rows. */
#pragma once

#include "store/session.h"

/* NULL matches all. */
struct view_filter {
    const char *route;
    const char *group_key;
    const char *state; /* of a group */
    int64_t limit;
    bool complete; /* every column, and not only what fits a terminal */
};

typedef bool view_fn(struct session *session, const struct view_filter *filter, struct rows *rows,
                     struct error *error);

/* Whether the login may see the route. One that was dropped counts, since its history stays. */
MUST_CHECK bool view_knows_route(struct session *session, const char *route, bool *is_known,
                                 struct error *error);

MUST_CHECK view_fn view_routes;
/* The cause of each route's state, or else its last error. */
MUST_CHECK view_fn view_troubles;
MUST_CHECK view_fn view_hot_spots;
/* Oldest first. */
MUST_CHECK view_fn view_groups;
/* The first messages of one group. */
MUST_CHECK view_fn view_messages;
/* Commonest first. */
MUST_CHECK view_fn view_reasons;
/* Both give the newest rows, oldest first. */
MUST_CHECK view_fn view_history;
MUST_CHECK view_fn view_drain_runs;
MUST_CHECK view_fn view_files;

/* Every column of one message. Fails if it is not parked. */
MUST_CHECK bool view_message(struct session *session, const char *message_id, struct rows *rows,
                             struct error *error);

/* The names that view_export takes, for a hint. */
extern const char EXPORTED_VIEWS[];
bool view_is_exported(const char *name);
/* Streams a whole view, so memory does not grow with it. The filter's state and limit are not used.
 * Afterwards the session can only be freed. */
MUST_CHECK bool view_export(struct session *session, const char *name, const struct view_filter *filter,
                            rows_fn *take, void *context, struct error *error);
