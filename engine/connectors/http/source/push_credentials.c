#include "connectors/http/source/push_credentials.h"

#include "base/base64.h"
#include "base/system.h"
#include "connectors/http/target/settings.h"

#include <openssl/crypto.h>
#include <string.h>
#include <strings.h>

enum {
    TIMESTAMP_DIGITS_MAX = 12
};

static bool uses_standard_webhooks(const struct push_settings *settings)
{
    return settings->signing.secrets.count > 0 && settings->signing.header == NULL;
}

/* What follows the scheme in the header Authorization, or NULL if it has another. */
static const char *credentials_for(struct evhttp_request *request, const char *scheme)
{
    const char *given = web_header(request, "Authorization");
    size_t length = strlen(scheme);
    if (given == NULL || strncasecmp(given, scheme, length) != 0 || given[length] != ' ')
        return NULL;
    return given + length + strspn(given + length, " ");
}

static bool has_token(const struct push_settings *settings, struct evhttp_request *request)
{
    bool matches = false;
    for (size_t i = 0; i < settings->tokens.count; i++)
        matches |= web_secrets_match(credentials_for(request, "Bearer"), settings->tokens.items[i]);
    return matches;
}

static bool has_password(const struct push_basic_settings *basic, struct evhttp_request *request)
{
    const char *encoded = credentials_for(request, "Basic");
    struct buffer given = {0};
    bool is_text =
        encoded != NULL && base64_decode(encoded, &given) && strlen(buffer_string(&given)) == given.size;
    bool matches = false;
    for (size_t i = 0; is_text && i < basic->passwords.count; i++) {
        char *expected = string_format("%s:%s", basic->user, basic->passwords.items[i]);
        matches |= web_secrets_match(buffer_string(&given), expected);
        secret_free(expected);
    }
    secret_free((char *)given.data);
    return matches;
}

/* Senders write it in hexadecimal or in base64, and the length shows which. */
static bool spells_mac(const char *given, const struct buffer *mac)
{
    struct buffer decoded = {0};
    bool is_decoded = true;
    size_t length = strlen(given);
    if (length == 2 * mac->size && strspn(given, "0123456789abcdefABCDEF") == length) {
        for (size_t i = 0; i < length; i += 2)
            buffer_append_byte(&decoded, (uint8_t)(OPENSSL_hexchar2int((uint8_t)given[i]) * 16 +
                                                   OPENSSL_hexchar2int((uint8_t)given[i + 1])));
    } else {
        is_decoded = base64_decode(given, &decoded);
    }
    bool matches =
        is_decoded && decoded.size == mac->size && CRYPTO_memcmp(decoded.data, mac->data, mac->size) == 0;
    buffer_deinit(&decoded);
    return matches;
}

static const char *check_body_signature(const struct push_signing_settings *signing,
                                        struct evhttp_request *request)
{
    static const char *const labels[] = {
        [HMAC_SHA256] = "sha256=", [HMAC_SHA1] = "sha1=", [HMAC_SHA512] = "sha512="};
    const char *given = web_header(request, signing->header);
    if (given == NULL)
        return "it lacks the header with the signature";
    const char *label = labels[signing->algorithm];
    given += strncasecmp(given, label, strlen(label)) == 0 ? strlen(label) : 0;
    struct buffer mac = {0};
    bool matches = false;
    for (size_t i = 0; i < signing->secrets.count; i++, buffer_clear(&mac)) {
        hmac_append(&mac, signing->algorithm, bytes_of_string(signing->secrets.items[i]), BYTES_ABSENT,
                    web_body(request));
        matches |= spells_mac(given, &mac);
    }
    buffer_deinit(&mac);
    return matches ? NULL : "its signature is wrong";
}

/* `list` has entries such as v1,BASE64 with spaces between. */
static bool lists_mac(const char *list, const struct buffer *mac)
{
    char *copy = string_copy(list);
    bool matches = false;
    for (char *rest = copy; rest != NULL;) {
        const char *entry = strsep(&rest, " ");
        matches |= strncmp(entry, "v1,", strlen("v1,")) == 0 && spells_mac(entry + strlen("v1,"), mac);
    }
    free(copy);
    return matches;
}

static const char *check_standard_signature(const struct push_signing_settings *signing,
                                            struct evhttp_request *request)
{
    const char *id = web_header(request, "webhook-id");
    const char *timestamp = web_header(request, "webhook-timestamp");
    const char *signatures = web_header(request, "webhook-signature");
    if (id == NULL || id[0] == '\0' || timestamp == NULL || signatures == NULL)
        return "it needs the headers webhook-id, webhook-timestamp and webhook-signature";
    size_t length = strlen(timestamp);
    if (length > TIMESTAMP_DIGITS_MAX || strspn(timestamp, "0123456789") != length ||
        llabs(strtoll(timestamp, NULL, 10) * 1000 - system_wall_ms()) > signing->tolerance_ms)
        return "its webhook-timestamp is too far from the present, in seconds since 1970";

    char *start = string_format("%s.%s.", id, timestamp);
    bool matches = false;
    for (size_t i = 0; i < signing->secrets.count; i++) {
        struct buffer mac = {0};
        signing_append_mac(&mac, signing->secrets.items[i], bytes_of_string(start), web_body(request));
        matches |= lists_mac(signatures, &mac);
        buffer_deinit(&mac);
    }
    free(start);
    return matches ? NULL : "its signature is wrong";
}

static const char *challenge(const struct push_settings *settings, struct evhttp_request *request)
{
    if (settings->tokens.count > 0)
        web_add_header(request, "WWW-Authenticate", "Bearer");
    if (settings->basic.user == NULL)
        return "it needs the header Authorization: Bearer TOKEN";
    web_add_header(request, "WWW-Authenticate", "Basic realm=\"siding\", charset=\"UTF-8\"");
    return "it needs the right credentials in the header Authorization";
}

const char *push_check_credentials(const struct push_settings *settings, struct evhttp_request *request)
{
    bool is_bearer = has_token(settings, request);
    bool needs_login = settings->tokens.count > 0 || settings->basic.user != NULL;
    if (needs_login && !is_bearer && !has_password(&settings->basic, request))
        return challenge(settings, request);
    if (uses_standard_webhooks(settings))
        return check_standard_signature(&settings->signing, request);
    if (settings->signing.secrets.count > 0)
        return check_body_signature(&settings->signing, request);
    /* Any page in a browser can post here, and the browser adds a password that it remembers. */
    return is_bearer || web_header(request, "Origin") == NULL
               ? NULL
               : "a request with an Origin, as from a web page, needs a bearer token or a signature";
}

bool push_header_is_signature(const struct push_settings *settings, const char *name)
{
    return settings->signing.secrets.count > 0 &&
           strcasecmp(name,
                      uses_standard_webhooks(settings) ? "webhook-signature" : settings->signing.header) == 0;
}

/* The signature covers webhook-id, so a request that is replayed cannot be given another. */
struct bytes push_idempotency_key(const struct push_settings *settings, struct evhttp_request *request)
{
    return bytes_of_string(
        web_header(request, uses_standard_webhooks(settings) ? "webhook-id" : "Idempotency-Key"));
}
