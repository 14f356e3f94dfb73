/* Turns a message's headers into those of a request, as `forward_headers` asks. It keeps no state, so any
 * thread may call it. */
#pragma once

#include "connectors/http/target/settings.h"

enum {
    FORWARDED_COUNT_MAX = 100,
    FORWARDED_NAME_BYTES_MAX = 255,
};

/* Appends each line and a NUL, and stops early once `lines` is too long for a request. On failure, appends to
 * `reason` one line that quotes nothing from the message. */
MUST_CHECK bool forwarding_append(struct buffer *lines, const struct http_target_settings *http,
                                  const struct message *message, struct buffer *reason);

/* Percent-encodes what is not printable ASCII, a space at either end, and the characters in `others`. */
void header_value_append(struct buffer *out, struct bytes value, const char *others);
bool header_is_configured(const struct http_target_settings *http, const char *name);
