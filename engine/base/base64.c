#include "base/base64.h"

#include <openssl/evp.h>
#include <string.h>

static const char ALPHABET[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

enum {
    CHUNK_GROUPS = 256 /* each of three bytes, or four characters */
};

void base64_append(struct buffer *out, struct bytes value)
{
    for (struct reader rest = {.rest = value}; rest.rest.size > 0;) {
        struct bytes chunk = reader_bytes(&rest, bytes_prefix(rest.rest, (size_t)CHUNK_GROUPS * 3).size);
        uint8_t text[CHUNK_GROUPS * 4 + 1];
        buffer_append(out, text, (size_t)EVP_EncodeBlock(text, chunk.data, (int)chunk.size));
    }
}

bool base64_decode(const char *text, struct buffer *out)
{
    size_t length = strspn(text, ALPHABET);
    size_t padding = strspn(text + length, "=");
    if (text[length + padding] != '\0' || length % 4 == 1 ||
        (padding != 0 && padding != (4 - length % 4) % 4))
        return false;
    for (size_t at = 0; at < length; at += 4) {
        size_t count = length - at < 4 ? length - at : 4;
        uint8_t group[4] = {'A', 'A', 'A', 'A'};
        uint8_t decoded[3];
        memcpy(group, text + at, count);
        EVP_DecodeBlock(decoded, group, sizeof group);
        buffer_append(out, decoded, count - 1);
    }
    return true;
}
