/* Reads the values by which a route's `order` and `dedupe` place a message. The database decides what
 * follows from them. The route's settings own an ordering, and threads share it as they do its selectors. */
#pragma once

#include "message/grouping.h"
#include "message/number.h"

enum ordering_kind {
    ORDERING_NONE,
    ORDERING_SEQUENCE,
    ORDERING_EVENT_TIME,
    ORDERING_LATEST,
    ORDERING_ASSEMBLE,
    ORDERING_KIND_COUNT
};

/* In the linked form of `assemble`. */
enum role {
    ROLE_PARENT,
    ROLE_CHILD,
    ROLE_LINK,
    ROLE_COUNT
};

/* A selector that is not used is NULL. */
struct ordering {
    enum ordering_kind kind;
    struct selector *by; /* the number, time, version or part's id */
    enum time_format format;
    struct selector *count;
    const char *encoding; /* the route's setting for its messages, or NULL */
    struct selector *dedupe_by;
    struct selector *role_by; /* makes it the linked form */
    const char *role_values[ROLE_COUNT];
    struct selector *parent_id[ROLE_COUNT];
    struct selector *child_id[ROLE_COUNT];
};

/* Whether every message must pass through the table. */
bool ordering_applies(const struct ordering *ordering);

/* Appends a JSON object with the fields of siding._reading; or returns false, and appends to `reason` one
 * line that quotes nothing from the message. */
bool ordering_read(const struct ordering *ordering, const struct message *message, struct buffer *reading,
                   struct buffer *reason);

/* As grouping_key, for the linked form: the parent's id, or "(unlinked) " and a child's own. */
enum grouping_result ordering_group(const struct ordering *ordering, const struct message *message,
                                    struct buffer *key, struct buffer *reason);

/* Frees the selectors. */
