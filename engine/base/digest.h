/* These functions compute SHA-256 digests, which are plain values. Any thread may call them. */
#pragma once

#include "base/bytes.h"

struct digest {
    uint8_t bytes[32];
};

struct digest digest_of(struct bytes value);
/* Hashes each part behind its length, so that no two lists give the same input. */
struct digest digest_of_parts(const struct bytes *parts, size_t count);
struct bytes digest_bytes(const struct digest *digest);

struct digest_hex {
    char text[2 * sizeof(struct digest) + 1];
};

/* Gives the first `size` bytes as lower-case hexadecimal digits. */
struct digest_hex digest_hex(struct digest digest, size_t size);

/* A hasher takes content that comes in pieces. hasher_finish frees it. */
struct hasher;
struct hasher *hasher_new(void);
void hasher_add(struct hasher *hasher, struct bytes piece);
/* Returns the digest of what has been added so far. More may follow. */
struct digest hasher_so_far(const struct hasher *hasher);
struct digest hasher_finish(struct hasher *hasher);
