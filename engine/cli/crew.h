/* The routes that `siding run` has started from one reading of its file. After SIGHUP, the new crew starts
 * while the old one finishes, and takes over from it as another process would.
 *
 * A route that is refused does not stop the others. It shows as stopped, and joins them once it is accepted.
 */
#pragma once

#include "cli/command.h"
#include "route/route_thread.h"
#include "store/reserve.h"

struct crew;

/* Takes the settings, of which it has the routes that the command line chooses. */
struct crew *crew_new(struct settings *settings, const struct invocation *invocation);
/* Only if it never started, or has ended. */
void crew_free(struct crew *crew);

struct settings *crew_settings(const struct crew *crew);

/* Registers the routes that have yet to be. It fails only if the database cannot be used, or would leave the
 * crew with no route. In a reload, `replaced` is the running crew's settings, and otherwise NULL. */
MUST_CHECK bool crew_register(struct crew *crew, struct session *session, const struct settings *replaced,
                              struct error *error);
/* Starts the routes that were registered since the last call, and tells of those that were refused. Returns
 * how many it started. The reserve must outlive the crew. See route_thread_new for `bell`. */
size_t crew_start(struct crew *crew, struct reserve *reserve, int bell);
void crew_stop(struct crew *crew);
/* Whether it has a refused route that a later crew_register may accept. */
bool crew_has_waiting_routes(const struct crew *crew);

/* Whether every route that was started has come this far. */
bool crew_has_reached(const struct crew *crew, enum route_phase phase);
/* From ROUTE_LEAVING on: whether every last checkpoint was written. */
bool crew_stopped_cleanly(const struct crew *crew);
