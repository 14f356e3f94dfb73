/* The routes that `siding run` has started from one reading of its file. After SIGHUP, the new crew starts
 * while the old one finishes, and takes over from it as another process would. */
#pragma once

#include "cli/command.h"
#include "cli/route_thread.h"

struct crew;

/* Takes the settings. */
struct crew *crew_new(struct settings *settings);
/* Only if it never started, or has ended. */
void crew_free(struct crew *crew);

struct settings *crew_settings(const struct crew *crew);

/* Registers the routes that the command line chooses. In a reload, `replaced` is the running crew's
 * settings, and otherwise NULL. */
MUST_CHECK bool crew_register(struct crew *crew, const struct invocation *invocation, struct session *session,
                              const struct settings *replaced, struct error *error);
/* Returns how many routes it started. See route_thread_new for `bell`. */
size_t crew_start(struct crew *crew, int bell);
void crew_stop(struct crew *crew);

/* Whether every route has come this far. */
bool crew_has_reached(const struct crew *crew, enum route_phase phase);
/* From ROUTE_LEAVING on: whether every last checkpoint was written. */
bool crew_stopped_cleanly(const struct crew *crew);
