/* Records the incidents that a route's source reports. Only the route's event loop may call it. */
#pragma once

#include "core/incident.h"
#include "store/link.h"

/* The incident is recorded before any call that is made on the link later, and is then logged. `log` must
 * outlast the link. */
void incident_record(struct link *link, int32_t route_id, const struct log *log, enum incident_kind kind,
                     const char *stream, const char *text);
