/* Signs a request by the symmetric scheme of Standard Webhooks. It is safe on any thread. */
#pragma once

#include "connectors/http/target/settings.h"

/* Appends the three header lines, or nothing if there is no secret. */
void signature_append(struct buffer *lines, const struct signing_settings *signing,
                      const struct identity *identity, int64_t now_s, struct bytes body);
