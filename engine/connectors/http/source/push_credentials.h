/* Decides who may push messages: by a bearer token or Basic, and by a signature of the body. It borrows the
 * request, on the thread of the server that received it. */
#pragma once

#include "connectors/http/source/settings.h"
#include "net/server.h"

/* Returns NULL if the request may be taken. Otherwise returns why not, and adds the answer's challenges. */
const char *push_check_credentials(const struct push_settings *settings, struct evhttp_request *request);

/* Whether the header holds the request's signature. */
bool push_header_is_signature(const struct push_settings *settings, const char *name);

/* Returns the key by which a repeat of the request is recognised. It may be absent. */
struct bytes push_idempotency_key(const struct push_settings *settings, struct evhttp_request *request);
