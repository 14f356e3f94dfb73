#include "target/pending.h"

#include "base/memory.h"
#include "base/system.h"

#include <stdarg.h>
#include <stdio.h>

static void on_timer(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct pending *pending = context;
    if (pending->summary != NULL)
        pending_finish(pending, &(struct outcome){.class = pending->class,
                                                  .summary = pending->summary,
                                                  .is_in_doubt = pending->is_in_doubt,
                                                  .is_unreachable = pending->is_unreachable});
    else
        pending->due(pending);
}

void *pending_new(size_t size, struct target *target, const struct send *send, pending_due_fn *due)
{
    struct pending *pending = memory_zeroed(1, size);
    *pending = (struct pending){.target = target, .send = *send, .due = due};
    pending->timer = evtimer_new(target->base, on_timer, pending);
    REQUIRE(pending->timer != NULL);
    loop_arm(pending->timer, send->deadline_ms - system_now_ms());
    list_append(&target->pending, &pending->link);
    return pending;
}

void pending_free(struct pending *pending)
{
    list_remove(&pending->link);
    event_free(pending->timer);
    free(pending->summary);
    free(pending);
}

void pending_finish(struct pending *pending, const struct outcome *outcome)
{
    pending->target->done(pending->target->context, &pending->send, outcome);
    pending_free(pending);
}

void pending_fail_soon(struct pending *pending, enum outcome_class class, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&pending->summary, format, arguments);
    va_end(arguments);
    REQUIRE(length >= 0);
    pending->class = class;
    loop_arm(pending->timer, 0);
}
