#include "base/hmac.h"

#include <openssl/evp.h>

void hmac_append(struct buffer *out, enum hmac_algorithm algorithm, struct bytes key, struct bytes start,
                 struct bytes body)
{
    const EVP_MD *hashes[] = {
        [HMAC_SHA256] = EVP_sha256(), [HMAC_SHA1] = EVP_sha1(), [HMAC_SHA512] = EVP_sha512()};
    uint8_t mac[EVP_MAX_MD_SIZE];
    size_t size = sizeof mac;
    EVP_PKEY *secret = EVP_PKEY_new_raw_private_key(EVP_PKEY_HMAC, NULL, key.data, key.size);
    EVP_MD_CTX *context = EVP_MD_CTX_new();
    bool is_signed = secret != NULL && context != NULL &&
                     EVP_DigestSignInit(context, NULL, hashes[algorithm], NULL, secret) == 1 &&
                     (start.size == 0 || EVP_DigestSignUpdate(context, start.data, start.size) == 1) &&
                     (body.size == 0 || EVP_DigestSignUpdate(context, body.data, body.size) == 1) &&
                     EVP_DigestSignFinal(context, mac, &size) == 1;
    REQUIRE(is_signed);
    EVP_MD_CTX_free(context);
    EVP_PKEY_free(secret);
    buffer_append(out, mac, size);
}
