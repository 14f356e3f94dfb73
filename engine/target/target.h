/* Where a route's messages go. Each kind of target is one implementation of this interface. */
#pragma once

#include "base/error.h"
#include "base/loop.h"
#include "core/send.h"
#include "settings/settings.h"

struct target;

typedef void target_done_fn(void *context, const struct send *send, const struct outcome *outcome);

struct target_methods {
    void (*send)(struct target *target, const struct send *send);
    void (*free)(struct target *target);
};

/* The start of each implementation's own struct. */
struct target {
    const struct target_methods *methods;
    target_done_fn *done;
    void *context;
};

/* Once for the process, before any thread starts, and after all have ended. */
void targets_init(void);
void targets_deinit(void);

/* Borrows the loop and the route. */
struct target *target_new(struct event_base *base, const struct route_settings *route, target_done_fn *done,
                          void *context);
/* Open requests are cut off, and get no outcome. */
void target_free(struct target *target);

/* Makes one request, and borrows its message until `done` fires: exactly once, on the loop, never inside this
 * call. Nothing is written to the target after the send's deadline. */
void target_send(struct target *target, const struct send *send);
