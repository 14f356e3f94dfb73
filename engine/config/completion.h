/* Completes a part of a route once libcyaml has loaded it: its texts are compiled, and its keys are checked
 * against each other. An error blames `node` or a key in it. It runs on the thread that loads the file. */
#pragma once

#include "config/node.h"
#include "config/settings.h"
#include "message/template.h"

struct completion {
    const struct route_settings *route;
    struct settings *settings;
    struct error *error;
    struct split *split; /* learns how the route's selectors spell columns */
};

/* The settings own what these make, which must stay in its place. A NULL text compiles to nothing. */
MUST_CHECK bool complete_selector(const struct completion *completion, const char *text,
                                  const struct node *node, struct selector **selector);
/* Its errors never quote the text, which may be a secret. */
MUST_CHECK bool complete_template(const struct completion *completion, const char *text,
                                  const struct node *node, struct text_template *compiled);
MUST_CHECK bool complete_condition(const struct completion *completion, struct condition_settings *condition,
                                   const struct node *node);

/* This is complete_selector for a caller that frees the result itself, even after a failure. */
MUST_CHECK bool compile_selector(const struct completion *completion, const char *text,
                                 const struct node *node, struct selector **selector);

/* `url` must start with `secure_scheme` for `tls` to have any effect. Both are NULL for a listener. */
MUST_CHECK bool complete_tls(const struct completion *completion, const struct tls_settings *tls,
                             const char *url, const char *secure_scheme, const struct node *node);
/* Checks `tls`, `proxy` and `oauth2` against the `url` and `headers` beside them. `node` is their section. */
MUST_CHECK bool complete_http_access(const struct completion *completion,
                                     const struct http_access_settings *access, const char *url,
                                     const struct name_values *headers, const struct node *node);

/* Returns false. */
bool completion_fails(const struct completion *completion, const struct node *node, const char *message,
                      const char *hint);
/* The same for a message that reads on from the node's value, such as "is not a name". */
bool completion_refuses(const struct completion *completion, const struct node *node, const char *message,
                        const char *hint);
/* Warns of a setting that is allowed but risky. */
void completion_warn(const struct completion *completion, const struct node *node, const char *format, ...)
    PRINTF_LIKE(3);
