/* An HTTP request, in the form that net/client.h sends. Whoever builds it owns it, and lends it to the client
 * until the answer has come. */
#pragma once

#include "base/bytes.h"

/* It starts zeroed, and may be cleared and filled again. */
struct request {
    const char *method;
    struct buffer url;
    struct buffer lines; /* the headers as libcurl takes them, each followed by a NUL */
    struct bytes body;   /* It may be absent. It is borrowed, or points into `own_body`. */
    struct buffer own_body;
};

void request_deinit(struct request *request);

/* These add to `lines`, and check nothing. The last one can also send a header whose value is empty. */
void line_end(struct buffer *lines);
void line_append(struct buffer *lines, const char *start, struct bytes value);
void header_line_append(struct buffer *lines, const char *name, const char *value);
