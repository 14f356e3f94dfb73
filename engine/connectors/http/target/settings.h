/* The settings of `target.http`. */
#pragma once

#include "config/connector.h"
#include "core/outcome.h"
#include "message/template.h"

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

/* What it takes to reach a server and be let in. */
struct http_access_settings {
    struct tls_settings tls;
    char *proxy; /* NULL: none. It may hold a password */
    struct oauth2_settings oauth2;
};

struct method_settings {
    char *by; /* NULL: every message gets `otherwise` */
    struct name_values map;
    char *otherwise; /* may be NULL if there is a selector */
    char *tombstone; /* NULL: as any other message */
    struct selector *selector;
};

struct response_rule {
    struct names statuses; /* "404" or "5xx". None: any */
    struct names methods;  /* likewise */
    struct condition_settings when;
    enum outcome_class class;
    char *error;
    struct selector *error_selector; /* the names of headers are in lower case, here and in `when` */
};

enum batch_format {
    BATCH_ARRAY,
    BATCH_ENVELOPE
};

struct batch_settings {
    int32_t size; /* 0: no batches */
    int64_t wait_ms;
    int64_t bytes;
    enum batch_format format;
};

struct signing_settings {
    struct names secrets;
    struct buffer *keys; /* one for each secret */
};

/* Appends the key that a secret of Standard Webhooks stands for. Fails if it is not one. */
MUST_CHECK bool signing_decode_secret(const char *secret, struct buffer *key);

struct http_target_settings {
    struct target_basics basics;
    char *url; /* may hold a password */
    struct method_settings method;
    struct name_values headers;
    struct names forward_headers;
    char *body;
    struct response_rule *responses;
    size_t response_count;
    int64_t response_bytes;
    char *response_encoding; /* NULL: as the answer says */
    struct http_access_settings access;
    struct signing_settings signing;
    struct batch_settings batch;

    struct text_template url_template;
    struct text_template *header_templates; /* one for each header */
    struct selector *body_selector;         /* NULL: the whole body */
    const char *message_encoding;           /* the route's */
    bool rules_read_body;
    bool rules_read_headers;
    bool needs_answer; /* it only asks: it is that of `enrich`, or of a pull */
    bool reads_pages;  /* of a pull. `response_encoding` is then the route's encoding, borrowed */
};

/* Whether the header belongs to one connection, describes the body's transfer, or is Siding's own. */
bool http_header_is_never_forwarded(const char *name);
/* Whether `path` has a segment that a server might read as . or .., even if only after decoding it. */
bool http_path_has_dot_segment(struct bytes path);
/* The user and password of a checked URL, with their @. If it has none, empty and at the start of the host.
 */
struct bytes http_url_login(const char *url);
/* Adds the host, path and query of a checked URL, without its credentials. */
void location_add_http_url(struct location *location, const char *url);

extern const struct target_kind HTTP_TARGET_KIND;
extern const struct target_adapter HTTP_TARGET;
