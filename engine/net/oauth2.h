/* Access tokens by OAuth 2.0's client credentials grant (RFC 6749, 4.4). One request at a time. */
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

/* A request for a token has ended. Without a token, `failure` has the trouble. */
typedef void token_news_fn(void *context, struct token token, const struct answer *failure);

struct tokens *tokens_new(struct event_base *base, struct multi *multi,
                          const struct http_access_settings *access, int64_t timeout_ms,
                          const struct log *log, token_news_fn *news, void *context);
void tokens_free(struct tokens *tokens);

/* If there is none, `news` will fire, never inside this call. One that is getting old is renewed meanwhile.
 */
struct token tokens_get(struct tokens *tokens);
/* A server has refused this token. Does nothing if it has been replaced since. */
void tokens_discard(struct tokens *tokens, int64_t serial);
