/* This is Siding's one HTTP client. It takes care of TLS, the proxy and OAuth2, and knows nothing of messages
 * or of what a status means, except that a 401 asks for a new token. A client owns its connections, borrows
 * its settings and its log, and is used only on the thread of its event loop. */
#pragma once

#include "base/log.h"
#include "net/exchange.h"

struct client;

struct client *client_new(struct event_base *base, struct client_options options, const struct log *log);
/* Open requests are cut off, and get no answer. */
void client_free(struct client *client);

/* Borrows the request until `done` fires: exactly once, on the loop, never inside this call, and by the
 * deadline. Nothing is written after that. The answer is borrowed for the length of `done`. */
void client_call(struct client *client, const struct request *request, int64_t deadline_ms, answer_fn *done,
                 void *context);
