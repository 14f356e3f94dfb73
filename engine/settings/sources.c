#include "settings/sources.h"

#include "settings/checks.h"

#include <string.h>

static const cyaml_strval_t SAME_BY[] = {{"name_and_content", false}, {"content", true}, {0}};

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

static bool check_pattern(const struct value *value, struct error *error)
{
    return strchr(value->text, '/') == NULL ||
           check_fails(error, "has a slash", "write a pattern for names, such as \"*.csv\"");
}

const struct key INBOX_KEYS[] = {{0}};

const struct key PUSH_KEYS[] = {
    {"listen", KEY_TEXT, ROUTE(source.push.listener.listen), .check = check_listen,
     .example = "127.0.0.1:8421"},
    {"path", KEY_TEXT, ROUTE(source.push.path), .preset = "/", .check = check_url_path},
    {"token", KEY_NAMES, ROUTE(source.push.tokens), .check = check_token, .is_secret = true},
    {"tls", KEY_SECTION, ROUTE(source.push.listener.tls), .keys = SERVER_TLS_KEYS},
    {"body_bytes", KEY_SIZE, ROUTE(source.push.body_bytes), .preset = "16MiB", .min = "1B", .max = "256MiB"},
    {"connections", KEY_COUNT, ROUTE(source.push.listener.connections), .preset = "256", .min = "1",
     .max = "10000"},
    {"timeout", KEY_DURATION, ROUTE(source.push.listener.timeout_ms), .preset = "30s", .min = "100ms",
     .max = "1h"},
    {"remember", KEY_DURATION, ROUTE(source.push.remember_ms), .preset = "7d", .min = "1s", .max = "3650d"},
    {0},
};

const struct key FILES_SOURCE_KEYS[] = {
    {"directory", KEY_TEXT, ROUTE(source.files.directory), .check = check_directory, .example = "/srv/in"},
    {"pattern", KEY_TEXT, ROUTE(source.files.pattern), .preset = "*", .check = check_pattern},
    {"archive", KEY_TEXT, ROUTE(source.files.archive), .check = check_directory},
    {"set_aside", KEY_TEXT, ROUTE(source.files.set_aside), .check = check_directory},
    {"every", KEY_DURATION, ROUTE(source.files.every_ms), .preset = "10s", .min = "10ms", .max = "365d"},
    {"settle", KEY_DURATION, ROUTE(source.files.settle_ms), .preset = "2s", .min = "0ms", .max = "24h"},
    {"same_by", KEY_CHOICE, ROUTE(source.files.ignores_name), .preset = "name_and_content",
     .choices = SAME_BY},
    {0},
};

const char *source_kind_name(enum source_kind kind)
{
    static const char *const names[] = {
        [SOURCE_KAFKA] = "kafka", [SOURCE_RABBITMQ] = "rabbitmq", [SOURCE_INBOX] = "inbox",
        [SOURCE_PUSH] = "http",   [SOURCE_PULL] = "pull",         [SOURCE_FILES] = "files"};
    return names[kind];
}

bool source_has_broker(enum source_kind kind)
{
    return kind == SOURCE_KAFKA || kind == SOURCE_RABBITMQ;
}

bool check_listener_tls(const struct completion *completion, const struct listener_settings *listener,
                        const struct node *node)
{
    return (listener->tls.cert == NULL) == (listener->tls.key == NULL) ||
           completion_fails(completion, node_nearest(node, "tls"), "cert and key go together",
                            "give both; they may name the same file");
}

bool listeners_agree(const struct listener_settings *left, const struct listener_settings *right)
{
    return strings_equal(left->tls.cert, right->tls.cert) && strings_equal(left->tls.key, right->tls.key) &&
           left->connections == right->connections && left->timeout_ms == right->timeout_ms;
}

static bool complete_push(const struct completion *completion, const struct push_settings *push,
                          const struct node *node)
{
    bool is_local = address_is_loopback(push->listener.listen);
    if (!is_local && push->tokens.count == 0)
        return completion_fails(completion, node, "anybody who can reach this address could send messages",
                                "add token, or listen on 127.0.0.1");
    if (!is_local && push->listener.tls.cert == NULL)
        completion_warn(completion, node,
                        "without tls, the token and the messages cross the network unencrypted");
    return check_listener_tls(completion, &push->listener, node);
}

bool complete_source(const struct completion *completion, struct route_settings *route,
                     const struct node *node)
{
    const struct source_settings *source = &route->source;
    const struct files_source_settings *files = &source->files;
    route->policy.table_only |= !source_has_broker(source->kind) || route->split.by != NULL;
    if (source->kind == SOURCE_INBOX && route->split.by == NULL) {
        bool has_own_key = route->group_by.count > 0 && !strings_equal(route->group_by.items[0], "key") &&
                           !strings_equal(route->group_by.items[0], "none");
        if (has_own_key || route->filter.by != NULL || route->order.role_by != NULL)
            return completion_fails(
                completion, node_nearest(node, "source"),
                "siding.enqueue names the group, so filter, linked and another group_by need a split here",
                "remove them, or add split: \"json:\"");
    }
    if (source->kind == SOURCE_FILES && (strings_equal(files->directory, files->archive) ||
                                         strings_equal(files->directory, files->set_aside)))
        return completion_fails(completion, node_nearest(node, "source.files"),
                                "files would be moved to where they are",
                                "name another directory, or remove the key");
    if (source->kind == SOURCE_PUSH)
        return complete_push(completion, &source->push, node_nearest(node, "source.http"));
    return source->kind != SOURCE_PULL || complete_pull(completion, route, node);
}

bool check_intakes_apart(const struct completion *completion, const struct route_settings *earlier,
                         const struct node *node)
{
    const struct source_settings *source = &completion->route->source;
    const struct listener_settings *listener = &source->push.listener;
    const struct listener_settings *other = &earlier->source.push.listener;
    if (source->kind == SOURCE_FILES &&
        strings_equal(source->files.directory, earlier->source.files.directory) &&
        strings_equal(source->files.pattern, earlier->source.files.pattern) &&
        (source->files.archive != NULL || earlier->source.files.archive != NULL))
        return completion_fails(completion, node_nearest(node, "source.files"),
                                "another route reads the same files, and one would archive them first",
                                "fan them out through a queue, as in config/files-fan-out.yaml");
    if (source->kind != SOURCE_PUSH || !strings_equal(listener->listen, other->listen))
        return true;
    node = node_nearest(node, "source.http");
    if (strings_equal(source->push.path, earlier->source.push.path))
        return completion_fails(completion, node, "another route has the same address and path",
                                "give each a path of its own");
    return listeners_agree(listener, other) ||
           completion_fails(completion, node,
                            "routes that share an address must agree on tls, connections and timeout",
                            "make them the same");
}
