/* Unpacks the body of a request that the server has received. It is safe on any thread. */
#pragma once

#include "base/bytes.h"

enum gzip_result {
    GZIP_UNPACKED,
    GZIP_BROKEN,
    GZIP_TOO_LARGE
};

/* Appends to `out`, and stops as soon as that would have over `size_max` bytes. `packed` has under 4 GiB. */
enum gzip_result gzip_unpack(struct bytes packed, size_t size_max, struct buffer *out);
