/* This computes the HMAC that signs a request or checks its signature. Any thread may call it. */
#pragma once

#include "base/bytes.h"

enum hmac_algorithm {
    HMAC_SHA256,
    HMAC_SHA1,
    HMAC_SHA512
};

/* Appends the bytes of the HMAC of `start` and `body` together. The key must not be empty. */
void hmac_append(struct buffer *out, enum hmac_algorithm algorithm, struct bytes key, struct bytes start,
                 struct bytes body);
