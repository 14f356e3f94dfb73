/* Decides which host names the console answers to. Another site could point a name of its own at this
 * address, and its pages would then count as ours. It cannot do that with an IP address or with localhost. It
 * keeps no state, so any thread may call it. */
#pragma once

#include "config/admin.h"

/* Each takes a header's value. A missing Host is refused, and a missing Origin allowed. */
bool host_is_ours(const struct admin_settings *settings, const char *host);
bool origin_is_ours(const struct admin_settings *settings, const char *origin, const char *host);
