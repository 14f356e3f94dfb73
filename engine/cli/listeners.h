/* Checks whether `siding run` could open its ports, without listening on any. A port that another Siding uses
 * passes, since that is taken for the process that is about to be replaced. */
#pragma once

#include "cli/command.h"

MUST_CHECK bool check_admin_listener(const struct settings *settings, struct error *error);
/* Passes a route whose source is not HTTP. It fails one that clashes with the admin port or with an earlier
 * chosen route. */
MUST_CHECK bool check_route_listener(const struct invocation *invocation, const struct route_settings *route,
                                     struct error *error);
