/* This is what came back for an HTTP request. The exchange owns it, and lends it to a callback on the loop's
 * thread. */
#pragma once

#include "base/bytes.h"

enum {
    ANSWER_HEADER_BYTES_MAX = 64 * 1024
};

struct answer {
    long status;         /* It is 0 if there is none. */
    const char *trouble; /* Why there is no status or the rest did not arrive, fit for a log; else NULL. */
    long broken_status;  /* Without a status, the 2xx of an answer that began but broke off; else 0. */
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
