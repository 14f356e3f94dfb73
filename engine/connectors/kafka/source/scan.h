/* Reads a topic once, from its first record to where it ended when the scan began. It joins no consumer group
 * and commits nothing. */
#pragma once

#include "source/adapter.h"

/* It uses the brokers and properties of the route's source, and blocks the caller's thread. */
MUST_CHECK bool kafka_scan(const struct route_settings *route, const char *topic, scan_fn *take,
                           void *context, struct error *error);
