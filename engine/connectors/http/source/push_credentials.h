/* Who may push: by a bearer token or Basic, and by a signature of the body. */
#pragma once

#include "connectors/http/source/settings.h"
#include "net/server.h"

/* Returns NULL if the request may be taken. Otherwise returns why not, and adds the answer's challenges. */
const char *push_check_credentials(const struct push_settings *settings, struct evhttp_request *request);

/* Whether the header holds the request's signature. */
bool push_header_is_signature(const struct push_settings *settings, const char *name);

/* What tells a request from a repeat of it. It may be absent. */
struct bytes push_idempotency_key(const struct push_settings *settings, struct evhttp_request *request);
