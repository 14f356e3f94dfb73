#include "base/numbers.h"
#include "config/checks.h"
#include "config/encoding.h"
#include "config/target_kinds.h"
#include "connectors/http/target/settings_parts.h"

#include <inttypes.h>

#define BATCH(member) MEMBER(struct batch_settings, member)

enum {
    BATCHES_IN_FLIGHT = 4,
    CONCURRENCY_MAX = 10000,
};

static const cyaml_strval_t BATCH_FORMATS[] = {{"array", BATCH_ARRAY}, {"envelope", BATCH_ENVELOPE}, {0}};

static const struct key BATCH_KEYS[] = {
    {"size", KEY_COUNT, BATCH(size), .preset = "100", .min = "1", .max = "10000"},
    {"wait", KEY_DURATION, BATCH(wait_ms), .preset = "10ms", .min = "0ms", .max = "1m"},
    {"bytes", KEY_SIZE, BATCH(bytes), .preset = "1MiB", .min = "1KiB", .max = "512MiB"},
    {"format", KEY_CHOICE, BATCH(format), .preset = "array", .choices = BATCH_FORMATS},
    {0},
};

const struct key HTTP_TARGET_KEYS[] = {
    {"url", KEY_TEXT, TARGET(http.url), .is_secret = true, .example = "https://erp.example.com/orders"},
    {"method", KEY_SECTION, TARGET(http.method), .keys = METHOD_KEYS, .shorthand = "default"},
    TIMEOUT_KEY,
    {"headers", KEY_MAP, TARGET(http.headers), .check_name = check_header_name,
     .check = check_header_template, .is_secret = true, .ignores_case = true},
    {"forward_headers", KEY_NAMES, TARGET(http.forward_headers), .check = check_forwarded_name},
    {"body", KEY_TEXT, TARGET(http.body)},
    {"responses", KEY_SECTIONS, ITEMS(struct target_settings, http.responses, http.response_count),
     .keys = RESPONSE_KEYS},
    {"response_bytes", KEY_SIZE, TARGET(http.response_bytes), .preset = "1MiB", .min = "8KiB",
     .max = "64MiB"},
    {"response_encoding", KEY_TEXT, TARGET(http.response_encoding), .check = check_encoding},
    {"tls", KEY_SECTION, TARGET(http.access.tls), .keys = TLS_KEYS},
    {"proxy", KEY_TEXT, TARGET(http.access.proxy), .check = check_proxy, .is_secret = true},
    {"oauth2", KEY_SECTION, TARGET(http.access.oauth2), .keys = OAUTH2_KEYS},
    {"signing", KEY_SECTION, TARGET(http.signing), .keys = SIGNING_KEYS},
    {"batch", KEY_SECTION, TARGET(http.batch), .keys = BATCH_KEYS, .is_optional = true},
    {0},
};

int32_t http_default_concurrency(const struct http_target_settings *http, int32_t usual)
{
    return (int32_t)min_i64(max_i64(usual, (int64_t)http->batch.size * BATCHES_IN_FLIGHT), CONCURRENCY_MAX);
}

static bool complete_batch(const struct completion *completion, const struct target_settings *target,
                           const struct node *node)
{
    const struct batch_settings *batch = &target->http.batch;
    const struct policy *policy = &completion->route->policy;
    if (batch->wait_ms > target->timeout_ms / 2)
        return completion_fails(completion, node_nearest(node, "wait"),
                                "the wait takes more than half of the timeout, which includes it",
                                "lower batch.wait, or raise timeout");
    if (batch->size > 1 && policy->one_group)
        completion_warn(completion, node,
                        "a batch holds one message of each group, and this route has only one group");
    else if (batch->size > policy->concurrency)
        completion_warn(completion, node_nearest(node, "size"),
                        "no batch will hold more than %" PRId32 " messages, the route's concurrency",
                        policy->concurrency);
    return true;
}

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    struct http_target_settings *http = &target->http;
    http->message_encoding = completion->route->message_encoding;
    return complete_http_request(completion, http, node) &&
           complete_http_access(completion, &http->access, http->url, &http->headers, node) &&
           complete_http_responses(completion, http, node) &&
           complete_batch(completion, target, node_nearest(node, "batch"));
}

static void deinit(struct target_settings *target)
{
    http_request_settings_deinit(&target->http);
    http_responses_deinit(&target->http);
}

const struct target_completer HTTP_TARGET_COMPLETER = {complete, deinit};
