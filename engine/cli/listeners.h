/* Whether `siding run` could open its ports, for the commands that check beforehand. */
#pragma once

#include "settings/settings.h"

/* A port that is in use passes, since the process that is to be replaced has it. Neither opens a port. */
MUST_CHECK bool check_admin_listener(const struct settings *settings, struct error *error);
/* Passes a route whose source is not HTTP. */
MUST_CHECK bool check_route_listener(const struct route_settings *route, struct error *error);
