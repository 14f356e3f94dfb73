/* SHA-256. */
#pragma once

#include "base/bytes.h"

struct digest {
    uint8_t bytes[32];
};

struct digest digest_of(struct bytes value);
/* Hashes each part behind its length, so that no two lists give the same input. */
struct digest digest_of_parts(const struct bytes *parts, size_t count);
struct bytes digest_bytes(const struct digest *digest);
