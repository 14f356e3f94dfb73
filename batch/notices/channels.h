/* Each of these sends one notice, on the notifier's thread for that channel, and borrows its arguments. It
 * blocks for NOTICE_TIMEOUT_MS at most, and its error names no secret. */
#pragma once

#include "store/notice_store.h"

enum {
    NOTICE_TIMEOUT_MS = 10000
};

MUST_CHECK bool webhook_send(const struct route_settings *route, const struct notice *notice,
                             const struct log *log, struct error *error);
MUST_CHECK bool email_send(const struct route_settings *route, const struct notice *notice,
                           struct error *error);
