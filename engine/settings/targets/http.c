#include "settings/checks.h"
#include "settings/targets/kinds.h"

const struct key HTTP_TARGET_KEYS[] = {
    {"url", KEY_TEXT, TARGET(http.url), .check = check_http_url, .is_secret = true,
     .example = "https://erp.example.com/orders"},
    {"method", KEY_TEXT, TARGET(http.method), .preset = "POST", .check = check_method},
    TIMEOUT_KEY,
    {"headers", KEY_MAP, TARGET(http.headers), .check_name = check_header_name, .check = check_header_value,
     .is_secret = true, .ignores_case = true},
    {"tls", KEY_SECTION, TARGET(http.tls), .keys = TLS_KEYS},
    {0},
};

static bool complete(const struct completion *completion, struct target_settings *target,
                     const struct node *node)
{
    return complete_tls(completion, &target->http.tls, target->http.url, "https://",
                        node_nearest(node, "tls"));
}

const struct target_completer HTTP_TARGET_COMPLETER = {complete, NULL};
