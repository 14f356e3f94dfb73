/* The keys with which Siding reaches an HTTP server and is let in: `tls`, `proxy` and `oauth2`. Every section
 * that makes requests has them, and gives the result to net/client.h. The settings own their strings, and any
 * thread may read them once they are loaded. */
#pragma once

#include "config/common.h"

enum oauth2_authentication {
    OAUTH2_BASIC,
    OAUTH2_FORM
};

struct oauth2_settings {
    char *token_url; /* NULL: none */
    char *client_id;
    char *client_secret;
    char *scope;
    enum oauth2_authentication authentication;
    struct name_values parameters;
    struct tls_settings tls; /* if it is empty, the server's applies */
};

struct http_access_settings {
    struct tls_settings tls;
    char *proxy; /* NULL: none. It may hold a password */
    struct oauth2_settings oauth2;
};

/* The user and password of a checked URL, with their @. If there are none, the result is empty and points to
 * the start of the host. */
struct bytes http_url_login(const char *url);
