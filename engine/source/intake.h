/* An intake is the thread of a source that has no broker. It commits messages to the table, from where the
 * route's drain sends them. The main thread owns it, and calls the functions below. */
#pragma once

#include "base/error.h"
#include "base/loop.h"
#include "config/settings.h"

#include <stdatomic.h>

struct intake_route {
    const struct route_settings *settings;
    int32_t id;       /* 0 for a stopped route that shares a port. Its senders get 503, and so try again */
    int drain_wakeup; /* signalled after each commit; -1 for none */
};

/* A kind of source to which senders connect. */
struct server_adapter {
    /* Serves the routes of one address, on the intake's thread, until an event of `base` sets `stop_asked`.
     */
    void (*serve)(struct event_base *base, const struct settings *settings, const struct intake_route *routes,
                  size_t count, const bool *stop_asked, atomic_bool *is_listening);
};

struct intake;

/* Whether the two routes are served by the same intake, which is so if they listen on one address. */
bool intake_is_shared(const struct route_settings *route, const struct route_settings *other);
bool intake_is_needed(const struct route_settings *route);

/* Borrows the settings, and copies the list. It signals `wakeup` when it has ended. */
struct intake *intake_new(const struct settings *settings, const struct intake_route *routes, size_t count,
                          int wakeup);
void intake_stop(struct intake *intake);
/* Returns false while it cannot listen. */
bool intake_is_ready(struct intake *intake);
bool intake_has_ended(struct intake *intake);
/* Call it only once the intake has ended. */
void intake_free(struct intake *intake);
