#include "target/http/signature.h"

#include "base/base64.h"
#include "target/http/request_headers.h"

#include <inttypes.h>
#include <openssl/evp.h>

static void append_hmac(struct buffer *out, struct bytes secret, struct bytes start, struct bytes body)
{
    struct digest mac;
    size_t size = sizeof mac.bytes;
    EVP_PKEY *key = EVP_PKEY_new_raw_private_key(EVP_PKEY_HMAC, NULL, secret.data, secret.size);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool is_signed = key != NULL && context != NULL &&
                     EVP_DigestSignInit(context, NULL, EVP_sha256(), NULL, key) == 1 &&
                     EVP_DigestSignUpdate(context, start.data, start.size) == 1 &&
                     (body.size == 0 || EVP_DigestSignUpdate(context, body.data, body.size) == 1) &&
                     EVP_DigestSignFinal(context, mac.bytes, &size) == 1;
    REQUIRE(is_signed);
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(key);
    base64_append(out, digest_bytes(&mac));
}

void signature_append(struct buffer *lines, const struct signing_settings *signing,
                      const struct identity *identity, int64_t now_s, struct bytes body)
{
    if (signing->secrets.count == 0)
        return;
    struct buffer start = {0};
    identity_append_uuid(identity, &start);
    line_append(lines, "webhook-id: ", buffer_bytes(&start));
    buffer_append_format(&start, ".%" PRId64 ".", now_s);
    buffer_append_format(lines, "webhook-timestamp: %" PRId64, now_s);
    line_end(lines);
    buffer_append_string(lines, "webhook-signature:");
    for (size_t i = 0; i < signing->secrets.count; i++) {
        buffer_append_string(lines, " v1,");
        append_hmac(lines, buffer_bytes(&signing->keys[i]), buffer_bytes(&start), body);
    }
    line_end(lines);
    buffer_deinit(&start);
}
