/* A pending send has not had its outcome yet. It keeps the deadline for a target whose library does not. It
 * belongs to that target's list, and is used only on the route's event loop. */
#pragma once

#include "target/adapter.h"

struct pending;

/* The send's deadline has come. It must end the send, or arm the timer again. */
typedef void pending_due_fn(struct pending *pending);

/* This is the first member of each kind's own request. */
struct pending {
    struct list link; /* in the target's list */
    struct target *target;
    struct send send;
    struct event *timer;
    pending_due_fn *due;
    enum outcome_class class; /* these two are the outcome that pending_fail_soon has put off */
    char *summary;
    bool is_in_doubt; /* set these two before pending_fail_soon, for its outcome */
    bool is_unreachable;
};

/* Returns `size` zeroed bytes that start with the struct, and are appended to the target's list. */
void *pending_new(size_t size, struct target *target, const struct send *send, pending_due_fn *due);
void pending_free(struct pending *pending);

/* Hands the outcome back, and frees it. */
void pending_finish(struct pending *pending, const struct outcome *outcome);
/* Does the same on the loop's next tick, so it is safe inside target_send. */
void pending_fail_soon(struct pending *pending, enum outcome_class class, const char *format, ...)
    PRINTF_LIKE(3);
