/* Records the incidents that a route's source reports. The subscriber owns the store, and uses it on the
 * route's event loop. */
#pragma once

#include "core/incident.h"
#include "store/link.h"

struct incident_store;

/* Borrows its arguments. Free the link before the store. */
struct incident_store *incident_store_new(struct link *link, int32_t route_id, const struct log *log);
void incident_store_free(struct incident_store *store);

/* The incident is recorded before any call that is made on the link later, and is then logged. */
void incident_store_note(struct incident_store *store, enum incident_kind kind, const char *stream,
                         const char *text);
