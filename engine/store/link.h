/* A link owns one connection, which never blocks its event loop and reconnects by itself. Only that loop's
 * thread may use it. It makes calls one at a time, in the order given, each in a transaction of its own. It
 * makes none on a database that has gone back in time until that is on record: see witness.h. */
#pragma once

#include "base/fault.h"
#include "base/loop.h"
#include "config/settings.h"

struct link;

/* Borrows its arguments. */
struct link *link_new(struct event_base *base, const struct database_settings *settings,
                      const struct route_settings *route, int32_t route_id, const struct log *log);
/* Calls that have not been answered never will be. */
void link_free(struct link *link);

/* Since when every attempt has failed, or NEVER_MS. */
int64_t link_failing_since_ms(const struct link *link);
/* Why the last attempt failed. */
const struct error *link_error(const struct link *link);
/* Sets `fault` from those two, if the link is failing. */
void link_find_fault(const struct link *link, struct fault *fault);
