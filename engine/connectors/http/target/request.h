/* Builds the request for one message. The caller owns the request, which borrows from the settings and the
 * message. It does no I/O, and runs on the route's thread. */
#pragma once

#include "connectors/http/target/settings.h"
#include "net/request.h"

enum {
    REQUEST_URL_BYTES_MAX = 8000,         /* once its templates are filled */
    REQUEST_HEADER_BYTES_MAX = 32 * 1024, /* likewise, with the forwarded ones */
};

/* If the message cannot make a request, these append to `reason` one line that quotes nothing from it. */

/* `attempt` counts from 1. */
MUST_CHECK bool request_build(struct request *request, const struct route_settings *route,
                              const struct http_target_settings *http, const struct message *message,
                              int32_t attempt, struct buffer *reason);
/* Builds only what the settings ask for, without the headers that describe the message and its body. */
MUST_CHECK bool request_shape(struct request *request, const struct http_target_settings *http,
                              const struct message *message, struct buffer *reason);
