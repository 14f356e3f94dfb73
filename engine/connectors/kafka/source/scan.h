/* Reads a topic once, from its first record to where it ended when the scan began. It joins no consumer group
 * and commits nothing. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "message/message.h"

/* Borrows a draft, which has no group or identity. Returning false ends the scan. */
typedef bool scan_fn(void *context, const struct message *draft, struct error *error);

/* With the brokers and properties of the route's source. Blocks. */
MUST_CHECK bool kafka_scan(const struct route_settings *route, const char *topic, scan_fn *take,
                           void *context, struct error *error);
