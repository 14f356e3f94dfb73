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

struct view {
    const char *columns;        /* those that fit a terminal */
    const char *rest;           /* what follows FROM, with the route, group, state and limit as $1 to $4 */
    const struct view *remarks; /* another view that a table for people ends with, or NULL */
};

extern const struct view VIEW_ROUTES, VIEW_GROUPS, VIEW_MESSAGES, VIEW_REASONS, VIEW_HISTORY, VIEW_DRAIN_RUNS,
    VIEW_FILES;

MUST_CHECK bool view_read(struct session *session, const struct view *view, const struct view_filter *filter,
                          struct rows *rows, struct error *error);

/* Whether the login may see the route. One that was dropped counts, since its history stays. */
MUST_CHECK bool view_knows_route(struct session *session, const char *route, bool *is_known,
                                 struct error *error);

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
