/* These are the settings of `source.http`. The route's settings own them, and any thread may read them. */
#pragma once

#include "base/hmac.h"
#include "config/connector.h"

struct push_basic_settings {
    char *user; /* NULL: none */
    struct names passwords;
};

struct push_signing_settings {
    struct names secrets; /* none: requests are not signed */
    char *header;         /* with an HMAC of the body. NULL: Standard Webhooks */
    enum hmac_algorithm algorithm;
    int64_t tolerance_ms;
};

struct push_settings {
    struct listener_settings listener;
    char *path;
    struct names tokens;
    struct push_basic_settings basic;
    struct push_signing_settings signing;
    bool requires_tls; /* off loopback */
    int64_t body_bytes;
    int64_t remember_ms;
};

/* The route's source must be of this kind. */
static inline const struct push_settings *http_source_of(const struct route_settings *route)
{
    return route->source.settings;
}

extern const struct source_kind HTTP_SOURCE_KIND;
extern const struct server_adapter HTTP_SERVER;
