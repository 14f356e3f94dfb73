/* This is libevent's HTTP server with the limits that it lacks: on connections, on slow clients and on
 * memory. A server owns its connections and their requests, and is used only on its loop's thread. */
#pragma once

#include "base/error.h"
#include "base/loop.h"
#include "config/settings.h"

#include <event2/http.h>

struct web_server;

/* Call it once for the process. libevent would otherwise print lines of its own. */
void web_init(void);

/* Every request must get one web_reply, now or later on the same thread. */
typedef void web_request_fn(void *context, struct evhttp_request *request);

/* Borrows its arguments. A larger body gets 413. All connections together may buffer four bodies of that
 * size. */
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

/* Compares in constant time, so that the time reveals nothing of the secret. */
bool web_secrets_match(const char *given, const char *expected);
