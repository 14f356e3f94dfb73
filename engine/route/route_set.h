/* The routes that `siding run` has started from one reading of its file. After SIGHUP, the new route set
 * starts while the old one finishes, and takes over from it as another process would.
 *
 * A route that is refused does not stop the others. It shows as stopped, and joins them once it is accepted.
 * The main thread owns the sets. */
#pragma once

#include "route/route_thread.h"
#include "store/reserve.h"

struct route_set;

/* Takes the settings. The set is empty until routes of those settings are added to it. */
struct route_set *route_set_new(struct settings *settings);
void route_set_add(struct route_set *set, struct route_settings *route);
/* Only if it never started, or has ended. */
void route_set_free(struct route_set *set);

struct settings *route_set_settings(const struct route_set *set);

/* Registers the routes that have yet to be. It fails only if the database cannot be used, or would leave the
 * route set with no route. In a reload, `replaced` is the running route set's settings, and otherwise NULL.
 */
MUST_CHECK bool route_set_register(struct route_set *set, struct session *session,
                                   const struct settings *replaced, struct error *error);
/* Starts the routes that were registered since the last call, and tells of those that were refused. Returns
 * how many it started. The reserve must outlive the route set. See route_thread_new for `wakeup`. */
size_t route_set_start(struct route_set *set, struct reserve *reserve, int wakeup);
void route_set_stop(struct route_set *set);
/* Whether it has a refused route that a later route_set_register may accept. */
bool route_set_has_waiting_routes(const struct route_set *set);

/* Whether every route that was started has come this far. */
bool route_set_has_reached(const struct route_set *set, enum route_phase phase);
/* From ROUTE_LEAVING on: whether every last checkpoint was written. */
bool route_set_stopped_cleanly(const struct route_set *set);
