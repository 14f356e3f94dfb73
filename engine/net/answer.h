/* What came back for a request. */
#pragma once

#include "base/bytes.h"

enum {
    ANSWER_HEADER_BYTES_MAX = 64 * 1024
};

struct answer {
    long status; /* 0: none */
    const char
        *trouble;       /* why there is no status, or why the rest did not arrive; else NULL. Fit for a log */
    long broken_status; /* with no status: the 2xx of an answer that began and did not arrive whole, or 0 */
    const char *content_type; /* may be NULL */
    int64_t retry_after_ms;
    struct buffer head; /* the header lines as they came, if they are kept */
    struct buffer body;
    bool was_written; /* some of the request may have reached the server */
    bool head_is_cut; /* there was more than is kept */
    bool body_is_cut;
};

/* Appends header lines in the format of headers.h, with names in lower case. */
void head_append_as_headers(struct buffer *headers, struct bytes head);
