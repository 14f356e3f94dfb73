/* The interface that each kind of target implements. `check` and `preview` run on a command's thread, and all
 * else on the route's event loop. */
#pragma once

#include "base/list.h"
#include "target/target.h"

/* This is the first member of each kind's own struct. */
struct target {
    const struct target_adapter *adapter;
    struct event_base *base;
    const struct route_settings *route;
    const struct log *log;
    target_done_fn *done;
    void *context;
    struct list pending; /* See pending.h. What is left in it is freed after `deinit`. */
};

/* The first three functions have the contracts of target_new, target_send and target_free. */
struct target_adapter {
    size_t size; /* of the kind's own struct, which starts zeroed but for its struct target */
    void (*init)(struct target *target, const void *settings);
    void (*send)(struct target *target, const struct send *send);
    void (*deinit)(struct target *target);
    /* Connects, and makes sure of what can be known without sending a message. Blocks. May set `warning`,
     * which starts empty. It may be NULL. */
    bool (*check)(const struct target_settings *target, struct error *warning, struct error *error);
    /* Appends, for a person, what would be sent, or else to `reason` why it cannot be. */
    bool (*preview)(const struct route_settings *route, const struct target_settings *target,
                    const struct send *send, struct buffer *out, struct buffer *reason);
};
