/* Builds one request for several messages. The batcher owns the entries, which borrow their messages. It does
 * no I/O, and runs on the route's thread. */
#pragma once

#include "base/list.h"
#include "connectors/http/target/request.h"
#include "connectors/http/target/settings.h"
#include "core/send.h"

enum {
    /* This bounds the headers that list keys and groups. Many servers allow 8 kB for all headers together. */
    BATCH_LISTING_BYTES_MAX = 7000
};

/* An entry is one message of a batch. */
struct entry {
    struct list link;
    struct send send;
    struct buffer element; /* of the JSON array */
    size_t listing_bytes;  /* what it adds to the headers */
};

/* `body` is what the message would be sent with on its own. On NULL, appends to `reason` one line that quotes
 * nothing from the message. */
struct entry *entry_new(const struct http_target_settings *http, const struct send *send, struct bytes body,
                        struct buffer *reason);
void entry_free(struct entry *entry);

/* `shape` is what request_shape() gave for each of the entries. */
void batch_request_build(struct request *request, const struct route_settings *route,
                         const struct http_target_settings *http, const struct request *shape,
                         const struct list *entries);
