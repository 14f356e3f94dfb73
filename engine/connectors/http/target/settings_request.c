/* These keys shape a request: `url`, `method`, `headers`, `forward_headers`, `body` and `signing`. */
#include "base/base64.h"
#include "base/hmac.h"
#include "config/checks.h"
#include "connectors/http/target/settings.h"

#include <string.h>

#define METHOD(member) MEMBER(struct method_settings, member)

/* Standard Webhooks sets these bounds. */
enum {
    SIGNING_KEY_BYTES_MIN = 24,
    SIGNING_KEY_BYTES_MAX = 64,
};

const struct key METHOD_KEYS[] = {
    {"by", KEY_TEXT, METHOD(by)},
    {"map", KEY_MAP, METHOD(map), .check = check_method},
    {"default", KEY_TEXT, METHOD(otherwise), .check = check_method},
    {"tombstone", KEY_TEXT, METHOD(tombstone), .check = check_method},
    {0},
};

static bool decode_secret(const char *secret, struct buffer *key)
{
    return base64_decode(strncmp(secret, "whsec_", 6) == 0 ? secret + 6 : secret, key) &&
           key->size >= SIGNING_KEY_BYTES_MIN && key->size <= SIGNING_KEY_BYTES_MAX;
}

bool signing_is_secret(const char *secret)
{
    struct buffer key = {0};
    bool is_secret = decode_secret(secret, &key);
    buffer_deinit(&key);
    return is_secret;
}

void signing_append_mac(struct buffer *mac, const char *secret, struct bytes start, struct bytes body)
{
    struct buffer key = {0};
    bool was_checked = decode_secret(secret, &key);
    REQUIRE(was_checked);
    hmac_append(mac, HMAC_SHA256, buffer_bytes(&key), start, body);
    buffer_deinit(&key);
}

static bool check_secret(const struct value *value, struct error *error)
{
    return signing_is_secret(value->text) ||
           check_fails(error, "is not whsec_ and 24 to 64 bytes in base64",
                       "make one with: echo whsec_$(openssl rand -base64 32)");
}

const struct key SIGNING_KEYS[] = {
    {"secret", KEY_NAMES, MEMBER(struct signing_settings, secrets), .check = check_secret, .is_secret = true,
     .example = "\"${WEBHOOK_SECRET}\""},
    {0},
};

static bool is_signature_header(const char *name)
{
    return strcasecmp(name, "webhook-id") == 0 || strcasecmp(name, "webhook-timestamp") == 0 ||
           strcasecmp(name, "webhook-signature") == 0;
}

bool http_header_is_never_forwarded(const char *name)
{
    static const char *const names[] = {
        "Connection", "Keep-Alive",     "TE",           "Trailer",          "Transfer-Encoding",
        "Upgrade",    "HTTP2-Settings", "Host",         "Expect",           "Accept-Encoding",
        "Range",      "Content-Length", "Content-Type", "Content-Encoding", "Idempotency-Key",
    };
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcasecmp(name, names[i]) == 0)
            return true;
    }
    return strncasecmp(name, "Proxy-", 6) == 0 || strncasecmp(name, "Siding-", 7) == 0 ||
           is_signature_header(name);
}

bool check_forwarded_name(const struct value *value, struct error *error)
{
    if (!is_http_token(value->text))
        return check_fails(error, "is not a header's name",
                           "use letters, digits, - and _, with * for any text, as in \"ce_*\"");
    return !http_header_is_never_forwarded(value->text) ||
           check_fails(error, "is never forwarded, since Siding or the connection decides it", "remove it");
}

static bool complete_method(const struct completion *completion, struct method_settings *method,
                            const struct node *node)
{
    if ((method->by == NULL) != (method->map.count == 0))
        return completion_fails(completion, node, "by and map go together",
                                "write it as in {by: json:/op, map: {d: DELETE}, default: PUT}");
    if (method->by == NULL && method->otherwise == NULL)
        method->otherwise = string_copy("POST"); /* freed with the keys */
    return complete_selector(completion, method->by, node_nearest(node, "by"), &method->selector);
}

static bool complete_headers(const struct completion *completion, struct http_target_settings *http,
                             const struct node *node)
{
    http->header_templates = settings_keep(
        completion->settings, memory_zeroed(http->headers.count, sizeof *http->header_templates));
    for (size_t i = 0; i < http->headers.count; i++) {
        const struct name_value *header = &http->headers.items[i];
        const struct node *entry = node_child(node, header->name);
        if (!complete_template(completion, header->value, entry, &http->header_templates[i]))
            return false;
        if (template_has_selector(&http->header_templates[i]) && strcasecmp(header->name, "Host") == 0)
            return completion_fails(completion, entry, "a message cannot choose the host",
                                    "give a fixed value");
        if (http->signing.secrets.count > 0 && is_signature_header(header->name))
            return completion_fails(completion, entry, "signing sets this header", "remove it");
    }
    return true;
}

static bool complete_body(const struct completion *completion, struct http_target_settings *http,
                          const struct node *node)
{
    if (http->body == NULL || strcmp(http->body, "body") == 0)
        return true;
    if (!complete_selector(completion, http->body, node, &http->body_selector))
        return false;
    selector_keep_markup(http->body_selector);
    return true;
}

bool complete_http_request(const struct completion *completion, struct http_target_settings *http,
                           const struct node *node)
{
    return complete_url_template(completion, http->url, node_nearest(node, "url"), &http->url_template) &&
           complete_method(completion, &http->method, node_nearest(node, "method")) &&
           complete_headers(completion, http, node_nearest(node, "headers")) &&
           complete_body(completion, http, node_nearest(node, "body"));
}
