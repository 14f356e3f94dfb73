/* These are the settings of `target.http` and of `enrich`, which the route's settings own. message/selector.h
 * says which threads may evaluate their selectors. */
#pragma once

#include "config/connector.h"
#include "message/template.h"
#include "net/answer_rules.h"

struct method_settings {
    char *by; /* NULL: every message gets `otherwise` */
    struct name_values map;
    char *otherwise; /* may be NULL if there is a selector */
    char *tombstone; /* NULL: as any other message */
    struct selector *selector;
};

enum batch_format {
    BATCH_ARRAY,
    BATCH_ENVELOPE
};

struct batch_settings {
    int64_t wait_ms;
    int64_t bytes;
    enum batch_format format;
};

struct signing_settings {
    struct names secrets;
};

/* Whether the text is a secret of Standard Webhooks, which signing_append_mac needs. */
bool signing_is_secret(const char *secret);
void signing_append_mac(struct buffer *mac, const char *secret, struct bytes start, struct bytes body);

struct http_target_settings {
    struct target_basics basics;
    char *url; /* may hold a password */
    struct method_settings method;
    struct name_values headers;
    struct names forward_headers;
    char *body;
    struct answer_rules rules;
    int64_t response_bytes;
    struct http_access_settings access;
    struct signing_settings signing;
    struct batch_settings batch;

    struct text_template url_template;
    struct text_template *header_templates; /* one for each header */
    struct selector *body_selector;         /* NULL: the whole body */
    const char *message_encoding;           /* the route's */
};

/* Whether the header belongs to one connection, describes the body's transfer, or is Siding's own. */
bool http_header_is_never_forwarded(const char *name);
/* Whether `path` has a segment that a server might read as . or .., even if only after decoding it. */
bool http_path_has_dot_segment(struct bytes path);

/* These are in settings_request.c. `node` is the section that has the keys. */
extern const struct key METHOD_KEYS[];  /* over struct method_settings */
extern const struct key SIGNING_KEYS[]; /* over struct signing_settings */
bool check_forwarded_name(const struct value *value, struct error *error);
MUST_CHECK bool complete_http_request(const struct completion *completion, struct http_target_settings *http,
                                      const struct node *node);

/* This is in settings_url.c, and `node` is the URL's own. */
MUST_CHECK bool complete_url_template(const struct completion *completion, const char *url,
                                      const struct node *node, struct text_template *compiled);

extern const struct target_kind HTTP_TARGET_KIND;
extern const struct target_adapter HTTP_TARGET;
