/* An exchange makes one HTTP request at a time, and ends it by a deadline. It belongs to a client, which uses
 * it for one request after another, on the thread of its event loop. */
#pragma once

#include "net/answer.h"
#include "net/multi.h"
#include "net/request.h"

struct exchange;

struct client_options {
    const struct http_access_settings *access;
    int64_t timeout_ms; /* It is quoted when a deadline passes, and bounds a request for a token. */
    size_t body_bytes;  /* How much of an answer's body is kept. */
    bool decompresses;
    bool keeps_head;
    bool writes_once; /* libcurl may not repeat a request whose kept connection closed without an answer */
};

/* The answer is borrowed until the exchange is next used, which may be from within this call. */
typedef void answer_fn(void *context, const struct answer *answer);

/* The multi of an exchange must have this as its `done`. */
void exchange_transfer_done(CURL *transfer, CURLcode code);

struct exchange *exchange_new(struct event_base *base, struct multi *multi, struct client_options options,
                              answer_fn *done, void *context);
/* Cuts off any open request. `done` does not fire. */
void exchange_free(struct exchange *exchange);

/* From now on, `done` fires once, on the loop, and by the deadline even if no request is started. */
void exchange_open(struct exchange *exchange, int64_t deadline_ms);
/* Borrows the request and `extra_line`, which may be NULL. Nothing is written after the deadline. */
void exchange_start(struct exchange *exchange, const struct request *request, const char *extra_line);
/* Ends an exchange that is open and has not been started. `done` does not fire. */
void exchange_cancel(struct exchange *exchange);
