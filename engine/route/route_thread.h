/* Runs one route of `siding run`: its subscriber and its drain, on a thread and an event loop of their
 * own. The route set owns it, and calls these functions on the main thread. */
#pragma once

#include "batch/sentry.h"

struct route_thread;

enum route_phase {
    ROUTE_STARTING, /* or its database is away */
    ROUTE_READY,
    ROUTE_LEAVING, /* its work is over, and it is leaving the broker */
    ROUTE_ENDED,
};

/* Borrows the settings and the sentry. It signals `wakeup` as it reaches each of the last two phases. */
struct route_thread *route_thread_new(const struct settings *settings, const struct route_settings *route,
                                      int32_t route_id, struct sentry *sentry, int wakeup);
/* Only once it has ended. */
void route_thread_free(struct route_thread *thread);

/* Another thread signals this when it has parked messages that can be sent. */
int route_thread_drain_wakeup(const struct route_thread *thread);
void route_thread_stop(struct route_thread *thread);
enum route_phase route_thread_phase(struct route_thread *thread);
/* From ROUTE_LEAVING on: whether its last checkpoint was written. */
bool route_thread_stopped_cleanly(const struct route_thread *thread);
