/* What came back for a request. */
#pragma once

#include "base/bytes.h"

enum {
    ANSWER_HEADER_BYTES_MAX = 64 * 1024
};

struct answer {
    long status; /* 0: none */
    const char
        *trouble; /* why there is no status, or why the rest did not arrive; else NULL. Fit for a log */
    int64_t retry_after_ms;
    struct buffer head; /* the header lines as they came, if they are kept */
    struct buffer body;
    bool was_written; /* some of the request may have reached the server */
    bool head_is_cut; /* there was more than is kept */
    bool body_is_cut;
};
