/* A target as the code for its kind sees it. */
#pragma once

#include "target/target.h"

/* The start of each kind's own struct. */
struct target {
    const struct target_adapter *adapter;
    target_done_fn *done;
    void *context;
};

/* target.h has the contracts. `check` may be NULL. */
struct target_adapter {
    struct target *(*create)(struct event_base *base, const struct route_settings *route,
                             const struct log *log);
    void (*send)(struct target *target, const struct send *send);
    void (*free)(struct target *target);
    bool (*check)(const struct route_settings *route, struct error *warning, struct error *error);
    bool (*preview)(const struct route_settings *route, const struct send *send, struct buffer *out,
                    struct buffer *reason);
};

/* target_new, with an adapter other than that of the route's target. */
struct target *target_new_with(const struct target_adapter *adapter, struct event_base *base,
                               const struct route_settings *route, const struct log *log,
                               target_done_fn *done, void *context);
