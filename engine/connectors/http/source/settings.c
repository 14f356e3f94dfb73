#include "connectors/http/source/settings.h"

#include "config/checks.h"
#include "connectors/http/target/settings.h"

#include <string.h>

#define BASIC(member) MEMBER(struct push_basic_settings, member)
#define SIGNING(member) MEMBER(struct push_signing_settings, member)

static const cyaml_strval_t ALGORITHMS[] = {
    {"sha256", HMAC_SHA256}, {"sha1", HMAC_SHA1}, {"sha512", HMAC_SHA512}, {0}};

static bool check_url_path(const struct value *value, struct error *error)
{
    return (value->text[0] == '/' && is_word(value->text, "/._~-")) ||
           check_fails(error, "is not a path", "start with /, and use letters, digits and . _ ~ -");
}

static bool check_token(const struct value *value, struct error *error)
{
    return is_word(value->text, "-._~+/=") ||
           check_fails(error, "is not a bearer token", "make one with: openssl rand -base64 32");
}

static bool check_user(const struct value *value, struct error *error)
{
    return strchr(value->text, ':') == NULL ||
           check_fails(error, "has a colon, which Basic cannot carry in a user's name",
                       "choose another name");
}

static bool check_signature_header(const struct value *value, struct error *error)
{
    return is_http_token(value->text) ||
           check_fails(error, "is not a header's name", "write it as in X-Hub-Signature-256");
}

static const struct key BASIC_KEYS[] = {
    {"user", KEY_TEXT, BASIC(user), .check = check_user, .example = "shop"},
    {"password", KEY_NAMES, BASIC(passwords), .is_secret = true, .example = "\"${PUSH_PASSWORD}\""},
    {0},
};

static const struct key PUSH_SIGNING_KEYS[] = {
    {"secret", KEY_NAMES, SIGNING(secrets), .is_secret = true, .example = "\"${WEBHOOK_SECRET}\""},
    {"header", KEY_TEXT, SIGNING(header), .check = check_signature_header},
    {"algorithm", KEY_CHOICE, SIGNING(algorithm), .preset = "sha256", .choices = ALGORITHMS},
    {"tolerance", KEY_DURATION, SIGNING(tolerance_ms), .preset = "5m", .min = "1s", .max = "24h"},
    {0},
};

#define OWN(member) MEMBER(struct push_settings, member)

static const struct key KEYS[] = {
    {"listen", KEY_TEXT, OWN(listener.listen), .check = check_listen, .example = "127.0.0.1:8421"},
    {"path", KEY_TEXT, OWN(path), .preset = "/", .check = check_url_path},
    {"token", KEY_NAMES, OWN(tokens), .check = check_token, .is_secret = true},
    {"basic", KEY_SECTION, OWN(basic), .keys = BASIC_KEYS, .is_optional = true},
    {"signing", KEY_SECTION, OWN(signing), .keys = PUSH_SIGNING_KEYS, .is_optional = true},
    {"tls", KEY_SECTION, OWN(listener.tls), .keys = SERVER_TLS_KEYS},
    {"require_tls", KEY_CHOICE, OWN(requires_tls), .preset = "true", .choices = BOOLEANS},
    {"body_bytes", KEY_SIZE, OWN(body_bytes), .preset = "16MiB", .min = "1B", .max = "256MiB"},
    {"connections", KEY_COUNT, OWN(listener.connections), .preset = "256", .min = "1", .max = "10000"},
    {"timeout", KEY_DURATION, OWN(listener.timeout_ms), .preset = "30s", .min = "100ms", .max = "1h"},
    {"remember", KEY_DURATION, OWN(remember_ms), .preset = "7d", .min = "1s", .max = "3650d"},
    {0},
};

static bool check_signing(const struct completion *completion, const struct push_signing_settings *signing,
                          const struct node *node)
{
    if (signing->header != NULL)
        return true;
    if (signing->algorithm != HMAC_SHA256)
        return completion_fails(completion, node, "Standard Webhooks are signed with sha256",
                                "remove algorithm, or name the header with the body's HMAC");
    bool ok = true;
    for (size_t i = 0; ok && i < signing->secrets.count; i++)
        ok = signing_is_secret(signing->secrets.items[i]);
    return ok || completion_fails(completion, node,
                                  "a secret of Standard Webhooks is whsec_ and 24 to 64 bytes in base64",
                                  "copy it from the sender; or for an HMAC of the body, add header");
}

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    const struct push_settings *push = route->source.settings;
    route->source.listener = &push->listener;
    bool is_local = address_is_loopback(push->listener.listen);
    if (!is_local && push->tokens.count == 0 && push->basic.user == NULL && push->signing.secrets.count == 0)
        return completion_fails(completion, node, "anybody who can reach this address could send messages",
                                "add token, basic or signing, or listen on 127.0.0.1");
    if (!is_local && push->requires_tls && push->listener.tls.cert == NULL)
        return completion_fails(completion, node,
                                "the credentials and the messages would cross the network unencrypted",
                                "add tls, or require_tls: false behind a proxy that has TLS");
    return check_signing(completion, &push->signing, node_nearest(node, "signing")) &&
           complete_tls(completion, &push->listener.tls, NULL, NULL, node_nearest(node, "tls"));
}

static bool check_apart(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node)
{
    const struct push_settings *push = http_source_of(completion->route);
    const struct push_settings *other = http_source_of(earlier);
    if (!strings_equal(push->listener.listen, other->listener.listen))
        return true;
    if (strings_equal(push->path, other->path))
        return completion_fails(completion, node, "another route has the same address and path",
                                "give each a path of its own");
    return listeners_agree(&push->listener, &other->listener) ||
           completion_fails(completion, node,
                            "routes that share an address must agree on tls, connections and timeout",
                            "make them the same");
}

static void locate(const void *settings, struct location *location)
{
    const struct push_settings *push = settings;
    location_add_address(location, push->listener.listen, strlen(push->listener.listen), "");
    location_add_resource(location, push->path);
}

const struct source_kind HTTP_SOURCE_KIND = {
    .name = "http",
    .keys = KEYS,
    .settings_size = sizeof(struct push_settings),
    .has_http_headers = true,
    .complete = complete,
    .check_apart = check_apart,
    .locate = locate,
    .reader = READER_SERVER,
    .server = &HTTP_SERVER,
};
