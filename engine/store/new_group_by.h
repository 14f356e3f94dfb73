/* Applies a new `group_by` to a route's parked messages, in one transaction. sql/2_engine/new_group_by.sql
 * has the rules. A refusal sets `is_users_input`. */
#pragma once

#include "message/message.h"
#include "store/session.h"

struct group_by_change {
    const struct route_settings *route; /* after registry_check */
    /* Appends what the route's stages answer for a message, as siding._note_new_keys takes it. */
    void (*read)(void *context, const struct message *message, struct buffer *answers);
    void *context;
    const char *note;
    bool is_forced; /* although messages that are still at the broker may come late, or again */
    bool is_dry_run;
};

/* `summary` gets one row, or none if the route has that group_by already. After a failure the session can
 * only be freed. */
MUST_CHECK bool group_by_apply(struct session *session, const struct group_by_change *change,
                               struct rows *summary, struct error *error);
