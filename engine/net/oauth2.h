/* Fetches and renews access tokens by OAuth 2.0's client credentials grant (RFC 6749, 4.4), with one request
 * at a time. It belongs to a client, borrows that client's settings, and runs on its thread. */
#pragma once

#include "base/log.h"
#include "net/exchange.h"

enum {
    TOKEN_SPACING_MS = 250, /* from the end of one request to the next, however often tokens are refused */
    TOKEN_BYTES_MAX = 16 * 1024,
};

struct tokens;

struct token {
    const char *line; /* the Authorization header, borrowed until the loop next runs; NULL: there is none */
    int64_t serial;
};

/* Fires when a request for a token has ended. Without a token, `failure` says why. */
typedef void token_fn(void *context, struct token token, const struct answer *failure);

struct tokens *tokens_new(struct event_base *base, struct multi *multi,
                          const struct http_access_settings *access, int64_t timeout_ms,
                          const struct log *log, token_fn *done, void *context);
void tokens_free(struct tokens *tokens);

/* Returns the current token, and starts to renew it if it will soon expire. If there is none, `done` fires
 * later, never inside this call. */
struct token tokens_get(struct tokens *tokens);
/* A server has refused this token. Does nothing if it has been replaced since. */
void tokens_discard(struct tokens *tokens, int64_t serial);
