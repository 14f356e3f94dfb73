/* `source.http`: applications push messages, and hear 202 once those are committed. */
#pragma once

#include "base/loop.h"
#include "source/intake.h"

#include <stdatomic.h>

/* Serves the routes of one address until `stop_asked`, which an event of `base` sets. */
void push_serve(struct event_base *base, const struct settings *settings, const struct intake_route *routes,
                size_t count, const bool *stop_asked, atomic_bool *is_listening);
