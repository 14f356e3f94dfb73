/* Writes the header lines of a delivery into the caller's buffer, on the route's thread. Nothing from a
 * message reaches them unless it is encoded or checked. */
#pragma once

#include "connectors/http/target/settings.h"
#include "message/encoding.h"
#include "net/request.h"

/* What is known of a request's body. */
struct content {
    struct bytes type;     /* absent if there is no body */
    struct bytes encoding; /* absent unless it is compressed */
};

/* `body` is the message's own, or what was selected from it. */
struct content content_of(const struct http_target_settings *http, const struct message *message,
                          struct bytes body);

/* Appends what `headers` and `forward_headers` ask for. On failure, appends to `reason` one line that quotes
 * nothing from the message. */
MUST_CHECK bool request_headers_append_chosen(struct buffer *lines, const struct http_target_settings *http,
                                              const struct message *message, struct buffer *reason);
/* Appends the headers that every request has, be it for one message or for a batch. */
void request_headers_append_own(struct buffer *lines, const struct route_settings *route,
                                const struct identity *identity, int32_t attempt);
/* Appends the headers that describe the request's body, and those that sign it if there is a secret. */
void request_describe_body(struct request *request, const struct http_target_settings *http,
                           struct content content, const struct identity *identity);

/* Says which encoding the request's body is declared to have. See message/encoding.h. */
struct encoding label_of_body(const struct http_target_settings *http, const struct message *message);
