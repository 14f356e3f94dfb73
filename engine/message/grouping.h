/* Finds the group that a message belongs to, by a route's `group_by` and `missing_key`. The route's settings
 * own a grouping, and threads share it as they do its selectors. */
#pragma once

#include "message/message.h"

struct selector;

enum missing_key {
    MISSING_KEY_BLOCK,
    MISSING_KEY_UNORDERED
};

struct grouping {
    struct selector **selectors; /* none for `group_by: none` */
    size_t selector_count;
    enum missing_key missing_key;
    bool trims;     /* white space around a value is no part of the key, as in a CSV cell */
    char *spelling; /* `group_by` in one canonical line, to notice that it has changed */
};

enum grouping_result {
    GROUPING_FOUND,
    GROUPING_MISSING,    /* the message is sound, and has no key or an empty one */
    GROUPING_UNREADABLE, /* it may have a key, but cannot be parsed */
};

/* Appends the message's group key to `key`: "(all)" under `none`; for a compound key the parts joined
 * by |, with \ before each | and \ in a part. Otherwise appends to `reason` one line that says why there
 * is none, and quotes nothing from the message. */
enum grouping_result grouping_key(const struct grouping *grouping, const struct message *message,
                                  struct buffer *key, struct buffer *reason);

/* Appends the key that an unreadable message appears to have, if any. It is good enough to hold that group
 * back, but never to send the message in it. */
void grouping_glimpse(const struct grouping *grouping, const struct message *message, struct buffer *key);

/* Sets `spelling` from the selectors. */
void grouping_spell(struct grouping *grouping);
/* Frees the selectors and the spelling. */
void grouping_deinit(struct grouping *grouping);
