#include "base/digest.h"

#include "base/memory.h"

/* The EVP interface allocates and takes a lock for each hash, which costs more than hashing a key. */
#define OPENSSL_SUPPRESS_DEPRECATED
#include <endian.h>
#include <openssl/sha.h>
#include <stdio.h>

struct digest digest_of(struct bytes value)
{
    struct digest digest;
    SHA256_CTX state;
    SHA256_Init(&state);
    SHA256_Update(&state, value.data, value.size);
    SHA256_Final(digest.bytes, &state);
    return digest;
}

struct digest digest_of_parts(const struct bytes *parts, size_t count)
{
    struct digest digest;
    SHA256_CTX state;
    SHA256_Init(&state);
    for (size_t i = 0; i < count; i++) {
        uint64_t length = htobe64(parts[i].data == NULL ? UINT64_MAX : parts[i].size);
        SHA256_Update(&state, &length, sizeof length);
        SHA256_Update(&state, parts[i].data, parts[i].size);
    }
    SHA256_Final(digest.bytes, &state);
    return digest;
}

struct bytes digest_bytes(const struct digest *digest)
{
    return (struct bytes){digest->bytes, sizeof digest->bytes};
}

struct digest_hex digest_hex(struct digest digest, size_t size)
{
    struct digest_hex hex = {{0}};
    for (size_t i = 0; i < size && i < sizeof digest.bytes; i++)
        (void)snprintf(&hex.text[2 * i], sizeof hex.text - 2 * i, "%02x", digest.bytes[i]);
    return hex;
}

struct hasher {
    SHA256_CTX state;
};

struct hasher *hasher_new(void)
{
    struct hasher *hasher = NEW(struct hasher);
    SHA256_Init(&hasher->state);
    return hasher;
}

void hasher_add(struct hasher *hasher, struct bytes piece)
{
    SHA256_Update(&hasher->state, piece.data, piece.size);
}

struct digest hasher_so_far(const struct hasher *hasher)
{
    struct digest digest;
    SHA256_CTX state = hasher->state;
    SHA256_Final(digest.bytes, &state);
    return digest;
}

struct digest hasher_finish(struct hasher *hasher)
{
    struct digest digest = hasher_so_far(hasher);
    free(hasher);
    return digest;
}
