/* The interface that each kind of target implements. `check` and `preview` run on a command's thread, and all
 * else on the route's event loop. */
#pragma once

#include "target/target.h"

/* This is the first member of each kind's own struct. */
struct target {
    const struct target_adapter *adapter;
    target_done_fn *done;
    void *context;
};

/* Each function has the contract of its namesake in target.h. `check` may be NULL. */
struct target_adapter {
    struct target *(*create)(struct event_base *base, const struct route_settings *route,
                             const struct target_settings *target, const struct log *log);
    void (*send)(struct target *target, const struct send *send);
    void (*free)(struct target *target);
    bool (*check)(const struct target_settings *target, struct error *warning, struct error *error);
    bool (*preview)(const struct route_settings *route, const struct target_settings *target,
                    const struct send *send, struct buffer *out, struct buffer *reason);
};
