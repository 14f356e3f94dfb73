/* Calls of the functions that people use. The database decides what is allowed, and keeps the history. */
#pragma once

#include "store/session.h"

struct action {
    const char *function;      /* in schema siding; never a user's text */
    struct arguments operands; /* all that come before the note */
    const char *note;
    bool force;
};

/* `result` gets one cell: a count, or empty text. */
MUST_CHECK bool action_call(struct session *session, const struct action *action, struct rows *result,
                            struct error *error);

/* These take the note and `force` from `action`. */
MUST_CHECK bool action_fix_bytes(struct session *session, const char *message_id, struct bytes body,
                                 const struct action *action, struct error *error);
/* Refused if the message no longer has this idempotency key, because somebody else has changed it. */
MUST_CHECK bool action_fix_edited(struct session *session, const char *message_id,
                                  const char *idempotency_key, const char *payload,
                                  const struct action *action, struct error *error);
