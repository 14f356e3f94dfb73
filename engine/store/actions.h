/* Calls the SQL functions that people use. The database decides what is allowed, and keeps the history. Each
 * call borrows its arguments, and blocks the session's thread. */
#pragma once

#include "store/session.h"

struct action {
    const char *function;      /* in schema siding; never a user's text */
    struct arguments operands; /* all that come before the note */
    const char *note;
    bool force;
    const char *seen;   /* the version that the person saw, or NULL */
    bool ends_in_bytes; /* the last operand is a bytea, written as \x and hex digits */
};

/* `result` gets one cell: a count, or empty text. */
MUST_CHECK bool action_call(struct session *session, const struct action *action, struct rows *result,
                            struct error *error);

/* `version` gets one cell: the version of the message's group, or NULL if the message is not parked. */
MUST_CHECK bool action_version_for(struct session *session, const char *message_id, struct rows *version,
                                   struct error *error);
