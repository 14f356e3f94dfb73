/* Sends a route's notices. Mail servers are slow and libcurl's SMTP can block, so each channel has a thread
 * and a database connection of its own, and neither a delivery nor the other channel waits for it. The
 * route's worker owns the notifier, or the sentry does if the route was refused. */
#pragma once

#include "store/reserve.h"

struct notifier;

/* Borrows its arguments. It starts no thread for a channel that is not configured. A channel that gets no
 * connection uses `reserve`, which may be NULL. */
struct notifier *notifier_new(const struct database_settings *database, struct reserve *reserve,
                              const struct route_settings *route, int32_t route_id, const struct log *log);
/* Waits for a notice that is being sent. With `flush`, it first makes the notices for all that has happened
 * so far, and tries to send each once. */
void notifier_free(struct notifier *notifier, bool flush);
