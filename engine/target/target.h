/* A target is where a route sends its messages. It belongs to whoever created it, and is used only on that
 * thread's event loop. adapter.h describes what each kind of target implements.
 *
 * A route can have several targets, such as the service of `enrich`. So each function takes the settings of
 * the one that is meant, and reads only the name and the limits from the route. */
#pragma once

#include "base/error.h"
#include "base/loop.h"
#include "config/settings.h"
#include "core/send.h"

struct target;

typedef void target_done_fn(void *context, const struct send *send, const struct outcome *outcome);

/* Borrows its arguments. It connects and reconnects by itself, and never blocks the loop. */
struct target *target_new(struct event_base *base, const struct route_settings *route,
                          const struct target_settings *settings, const struct log *log, target_done_fn *done,
                          void *context);
/* Open requests are cut off, and get no outcome. */
void target_free(struct target *target);

/* Makes one request, and borrows its message until `done` fires: exactly once, on the loop, never inside this
 * call, and by the send's deadline. Nothing is written to the target after that. */
void target_send(struct target *target, const struct send *send);
