/* libevent's HTTP server with the limits that it lacks: on connections, on slow clients and on memory. */
#pragma once

#include "base/error.h"
#include "base/loop.h"
#include "config/settings.h"

#include <event2/http.h>

struct web_server;

/* Once for the process. libevent would otherwise print lines of its own. */
void web_init(void);

/* Every request must get one web_reply, now or later on the same thread. */
typedef void web_request_fn(void *context, struct evhttp_request *request);

/* Borrows its arguments. A larger body gets 413. The bodies of all connections together may have four times
 * that. */
MUST_CHECK bool web_server_open(struct event_base *base, const struct listener_settings *settings,
                                size_t body_bytes, web_request_fn *handle, void *context,
                                struct web_server **server, struct error *error);
/* Reads the certificate again. If that fails, the old one stays. */
MUST_CHECK bool web_server_load_tls(struct web_server *server, struct error *error);
/* Whether a server could load this certificate, if there is one. */
MUST_CHECK bool web_check_tls(const struct tls_settings *settings, struct error *error);
/* Takes no more connections, and gives the replies that are on their way a moment to leave. */
void web_server_free(struct web_server *server);

/* Sends the request's output headers and buffer. */
void web_reply(struct web_server *server, struct evhttp_request *request, int status,
               const char *content_type);

/* NULL if there is none. */
const char *web_header(struct evhttp_request *request, const char *name);
/* The client's address. */
const char *web_peer(struct evhttp_request *request);
/* Valid until the reply. */
struct bytes web_body(struct evhttp_request *request);
void web_add_header(struct evhttp_request *request, const char *name, const char *value);
void web_add_body(struct evhttp_request *request, struct bytes content);

/* In the same time whatever they hold. */
bool web_secrets_match(const char *given, const char *expected);
