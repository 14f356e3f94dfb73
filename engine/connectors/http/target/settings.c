#include "connectors/http/target/settings.h"

#include "config/checks.h"

#include <inttypes.h>

#define OWN(member) MEMBER(struct http_target_settings, member)

static const cyaml_strval_t BATCH_FORMATS[] = {{"array", BATCH_ARRAY}, {"envelope", BATCH_ENVELOPE}, {0}};

static const struct key BATCH_KEYS[] = {
    {"size", KEY_COUNT, OWN(basics.batch_size), .preset = "100", .min = "1", .max = "10000"},
    {"wait", KEY_DURATION, OWN(batch.wait_ms), .preset = "10ms", .min = "0ms", .max = "1m"},
    {"bytes", KEY_SIZE, OWN(batch.bytes), .preset = "1MiB", .min = "1KiB", .max = "512MiB"},
    {"format", KEY_CHOICE, OWN(batch.format), .preset = "array", .choices = BATCH_FORMATS},
    {0},
};

static const struct key KEYS[] = {
    {"url", KEY_TEXT, OWN(url), .is_secret = true, .example = "https://erp.example.com/orders"},
    {"method", KEY_SECTION, OWN(method), .keys = METHOD_KEYS, .shorthand = "default"},
    TIMEOUT_KEY,
    {"headers", KEY_MAP, OWN(headers), .check_name = check_header_name, .check = check_header_template,
     .is_secret = true, .ignores_case = true},
    {"forward_headers", KEY_NAMES, OWN(forward_headers), .check = check_forwarded_name},
    {"body", KEY_TEXT, OWN(body)},
    {"responses", KEY_SECTIONS, ITEMS(struct http_target_settings, rules.responses, rules.response_count),
     .keys = RESPONSE_KEYS},
    {"response_bytes", KEY_SIZE, OWN(response_bytes), .preset = "1MiB", .min = "8KiB", .max = "64MiB"},
    {"response_encoding", KEY_TEXT, OWN(rules.response_encoding), .check = check_encoding},
    HTTP_ACCESS_KEYS(struct http_target_settings, access),
    {"signing", KEY_SECTION, OWN(signing), .keys = SIGNING_KEYS},
    {"batch", KEY_SECTION, .keys = BATCH_KEYS, .is_optional = true},
    {0},
};

static bool complete_batch(const struct completion *completion, const struct target_settings *target,
                           const struct node *node)
{
    const struct http_target_settings *http = target->settings;
    const struct policy *policy = &completion->route->policy;
    if (http->batch.wait_ms > target->timeout_ms / 2)
        return completion_fails(completion, node_nearest(node, "wait"),
                                "the wait takes more than half of the timeout, which includes it",
                                "lower batch.wait, or raise timeout");
    if (target->batch_size > 1 && policy->one_group)
        completion_warn(completion, node,
                        "a batch holds one message of each group, and this route has only one group");
    else if (target->batch_size > policy->concurrency)
        completion_warn(completion, node_nearest(node, "size"),
                        "no batch will hold more than %" PRId32 " messages, the route's concurrency",
                        policy->concurrency);
    return true;
}

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    struct http_target_settings *http = target->settings;
    http->rules.needs_answer = target == &completion->route->enrich;
    http->rules.is_for_batches = target->batch_size > 0;
    if (http->rules.needs_answer && target->batch_size > 0)
        return completion_fails(completion, node_nearest(node, "batch"),
                                "each message needs an answer of its own", "remove batch");
    target->response_encoding = http->rules.response_encoding;
    http->message_encoding = completion->route->message_encoding;
    return complete_http_request(completion, http, node) &&
           complete_http_access(completion, &http->access, http->url, &http->headers, node) &&
           complete_answer_rules(completion, &http->rules, node) &&
           complete_batch(completion, target, node_nearest(node, "batch"));
}

static void locate(const void *settings, struct location *location)
{
    const struct http_target_settings *http = settings;
    location_add_http_url(location, http->url);
}

const struct target_kind HTTP_TARGET_KIND = {
    .name = "http",
    .keys = KEYS,
    .settings_size = sizeof(struct http_target_settings),
    .enriches = true,
    .complete = complete,
    .locate = locate,
    .adapter = &HTTP_TARGET,
};
