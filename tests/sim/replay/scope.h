/* How far a seed can be replayed. README.md in the folder above explains each limit. */
#pragma once

#include "world.h"

#define LIMITS(X)                                                                                            \
    X(NONE, "seeds were replayed to their end")                                                              \
    X(ARRANGEMENT, "seeds were left out for their `order` or `dedupe`")                                      \
    X(REWIND, "seeds were replayed until the database went back in time")                                    \
    X(TIE, "seeds were replayed until two calls needed a finer clock")

#define LIMIT_CONSTANT(name, text) LIMIT_##name,

enum limit {
    LIMITS(LIMIT_CONSTANT) LIMIT_COUNT
};

/* What has been seen of one seed. It starts zeroed. */
struct scope {
    struct group_scope {
        int64_t released_at_ms;
        int64_t spread_released_serial;
        int64_t spread_released_at_ms;
    } groups[GROUPS_MAX];
};

/* Says what keeps the replay from going on with this call, by looking at the model alone. */
enum limit scope_limit(struct scope *scope, const struct world *world, const struct applied *applied);
