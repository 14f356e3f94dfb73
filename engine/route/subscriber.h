/* Joins a route's source, its sequencer and the database: it gives the sequencer what the source has read,
 * carries out its steps, and passes its commands to the source. The route's thread owns it, and it owns
 * those three. */
#pragma once

#include "base/loop.h"
#include "config/settings.h"
#include "core/dispatch.h"
#include "meter/health.h"

struct subscriber;

/* Borrows its arguments. `drain` is told when a step has parked something that it should take. */
struct subscriber *subscriber_new(struct event_base *base, const struct database_settings *database,
                                  const struct route_settings *route, int32_t route_id,
                                  struct flow_control *flow, struct drain *drain, const struct log *log);
/* Leaves the broker, which can take long if it is away. */
void subscriber_free(struct subscriber *subscriber);

struct sequencer *subscriber_sequencer(struct subscriber *subscriber);

/* Call after every event of the loop. Returns when to call again at the latest. */
int64_t subscriber_tick(struct subscriber *subscriber);

/* Call it several times a second. */
struct health subscriber_health(struct subscriber *subscriber);
/* The source's latest trouble, once, or NULL. The caller frees it. */
char *subscriber_take_error(struct subscriber *subscriber);
/* Whether its steps are getting through. */
bool subscriber_is_ready(const struct subscriber *subscriber);
