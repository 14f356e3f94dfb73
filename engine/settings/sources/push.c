#include "settings/checks.h"
#include "settings/listener.h"
#include "settings/sources/kinds.h"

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

const struct key PUSH_KEYS[] = {
    {"listen", KEY_TEXT, ROUTE(source.push.listener.listen), .check = check_listen,
     .example = "127.0.0.1:8421"},
    {"path", KEY_TEXT, ROUTE(source.push.path), .preset = "/", .check = check_url_path},
    {"token", KEY_NAMES, ROUTE(source.push.tokens), .check = check_token, .is_secret = true},
    {"tls", KEY_SECTION, ROUTE(source.push.listener.tls), .keys = SERVER_TLS_KEYS},
    {"require_tls", KEY_CHOICE, ROUTE(source.push.requires_tls), .preset = "true", .choices = BOOLEANS},
    {"body_bytes", KEY_SIZE, ROUTE(source.push.body_bytes), .preset = "16MiB", .min = "1B", .max = "256MiB"},
    {"connections", KEY_COUNT, ROUTE(source.push.listener.connections), .preset = "256", .min = "1",
     .max = "10000"},
    {"timeout", KEY_DURATION, ROUTE(source.push.listener.timeout_ms), .preset = "30s", .min = "100ms",
     .max = "1h"},
    {"remember", KEY_DURATION, ROUTE(source.push.remember_ms), .preset = "7d", .min = "1s", .max = "3650d"},
    {0},
};

static bool complete(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    const struct push_settings *push = &route->source.push;
    bool is_local = address_is_loopback(push->listener.listen);
    if (!is_local && push->tokens.count == 0)
        return completion_fails(completion, node, "anybody who can reach this address could send messages",
                                "add token, or listen on 127.0.0.1");
    if (!is_local && push->requires_tls && push->listener.tls.cert == NULL)
        return completion_fails(completion, node,
                                "the token and the messages would cross the network unencrypted",
                                "add tls, or require_tls: false behind a proxy that has TLS");
    return check_listener_tls(completion, &push->listener, node);
}

static bool check_apart(const struct completion *completion, const struct route_settings *earlier,
                        const struct node *node)
{
    const struct push_settings *push = &completion->route->source.push;
    const struct push_settings *other = &earlier->source.push;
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

const struct source_description PUSH_DESCRIPTION = {
    .name = "http",
    .reader = READER_SERVER,
    .has_http_headers = true,
    .complete = complete,
    .check_apart = check_apart,
};
