/* The sentry reports the routes of a `siding run` that have no connection to report on. Its thread keeps the
 * process's reserve connection open, from before the routes take theirs. The main thread owns it, and any
 * thread may call the functions that note something. */
#pragma once

#include "store/reserve.h"

struct sentry;

/* Borrows the settings and the reserve. Waits up to a second for its connection. It signals `wakeup` when it
 * has ended. */
struct sentry *sentry_new(const struct settings *settings, struct reserve *reserve, int wakeup);
void sentry_stop(struct sentry *sentry);
bool sentry_has_ended(struct sentry *sentry);
/* Call it only once the sentry and the routes have ended. It accepts NULL. */
void sentry_free(struct sentry *sentry);

/* Returns its connection, for notices that cannot get one of their own. */
struct reserve *sentry_reserve(const struct sentry *sentry);

/* Says why a route of the settings has no connection to report on. A NULL `cause` ends that. If it
 * `is_refusal`, the route was not started, and the sentry also sends its notices and keeps its metrics. */
void sentry_note_stop(struct sentry *sentry, const struct route_settings *route, const char *cause,
                      bool is_refusal);
