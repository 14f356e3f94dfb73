/* Speaks for the routes of a `siding run` that cannot speak for themselves. It has a thread, and keeps the
 * process's reserve connected, from before the routes take their connections. Any thread may call the
 * functions that note something. */
#pragma once

#include "store/reserve.h"

struct sentry;

/* Borrows the settings and the reserve. Waits up to a second for its connection. It signals `wakeup` when it
 * has ended. */
struct sentry *sentry_new(const struct settings *settings, struct reserve *reserve, int wakeup);
void sentry_stop(struct sentry *sentry);
bool sentry_has_ended(struct sentry *sentry);
/* Only once it has ended, and so have the routes. Accepts NULL. */
void sentry_free(struct sentry *sentry);

/* Its connection, for notices that cannot get one of their own. */
struct reserve *sentry_reserve(const struct sentry *sentry);

/* Says why a route of the settings has no connection to report on. A NULL `cause` ends that. */
void sentry_note_stop(struct sentry *sentry, const struct route_settings *route, const char *cause);
/* The same for a route that was not started. The sentry then also sends its notices and keeps its metrics. */
void sentry_note_refusal(struct sentry *sentry, const struct route_settings *route, const char *cause);
