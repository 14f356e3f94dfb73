/* A route's `order` and `dedupe`. */
#pragma once

#include "message/ordering.h"

struct completion;
struct node;
struct route_settings;

enum on_late {
    ON_LATE_BLOCK,
    ON_LATE_DELIVER,
    ON_LATE_DROP
};

struct role_settings {
    char *value;
    char *parent_id;
    char *child_id;
    char *name; /* in the document */
};

/* Each kind of order has some of these. */
struct order_settings {
    enum ordering_kind kind;
    char *by[ORDERING_KIND_COUNT]; /* one for each, since each key frees its own */
    int64_t wait_ms;
    int64_t remember_ms;
    char *start; /* a count, or "first" */
    int64_t step;
    bool skips_gaps;
    enum on_late on_late;
    bool collapses;
    bool ignores_content;
    enum time_format format;
    char *count;
    char *role_by;
    struct role_settings roles[ROLE_COUNT];
    int64_t orphan_ms;
    char *dedupe_by;
    int64_t dedupe_ms;
    bool dedupe_ignores_content;
};

bool order_complete(const struct completion *completion, struct route_settings *route,
                    const struct node *route_node);
/* As siding._ordering has them. A route without a policy gives NULL, and appends nothing. */
const char *order_kind_name(const struct order_settings *order);
void order_append_json(const struct order_settings *order, struct buffer *out);
