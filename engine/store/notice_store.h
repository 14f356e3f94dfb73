/* Makes, claims and settles one route's notices. sql/2_engine/notices.sql decides what is noticed, and words
 * it. Each call borrows a session, and blocks its thread. */
#pragma once

#include "store/session.h"

enum notice_channel {
    CHANNEL_WEBHOOK,
    CHANNEL_EMAIL,
    CHANNEL_COUNT
};

/* Its text belongs to `rows`, which the caller deinits. */
struct notice {
    struct rows rows;
    const char *id; /* NULL: none is due */
    const char *identity;
    const char *kind;
    const char *subject; /* ASCII */
    const char *body;
};

const char *notice_channel_name(enum notice_channel channel);
bool notice_channel_is_set(const struct notify_settings *notify, enum notice_channel channel);

/* Turns what has happened into notices. Unless `at_once`, it waits for a lull, so that many events make one
 * notice. */
MUST_CHECK bool notices_make(struct session *session, int32_t route_id, const struct notify_settings *notify,
                             bool at_once, struct error *error);
/* No other process gets the notice for `claim_ms`. `notice` must be zeroed. */
MUST_CHECK bool notice_claim(struct session *session, int32_t route_id, enum notice_channel channel,
                             int64_t claim_ms, struct notice *notice, struct error *error);
MUST_CHECK bool notice_settle(struct session *session, const struct notice *notice, bool accepted,
                              struct error *error);
