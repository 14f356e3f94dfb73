/* A route's `dead_letter` is a route of its own, whose source is the table. So its copies wait through an
 * outage, keep their order, and can be seen and repaired like any message. The loaded settings own that route
 * too. */
#pragma once

#include "config/settings.h"

/* Release with free(). */
char *dead_letter_route_name(const char *owner);
/* The result borrows from `route`. */
struct route_settings dead_letter_route_of(const struct route_settings *route);
