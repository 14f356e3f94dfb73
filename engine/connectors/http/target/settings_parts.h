/* What the files about HTTP settings share. Each `node` is the section that holds the keys in question. */
#pragma once

#include "connectors/http/target/settings.h"

/* settings_request.c */
extern const struct key METHOD_KEYS[];  /* over struct method_settings */
extern const struct key SIGNING_KEYS[]; /* over struct signing_settings */
bool check_forwarded_name(const struct value *value, struct error *error);
MUST_CHECK bool complete_http_request(const struct completion *completion, struct http_target_settings *http,
                                      const struct node *node);
void http_request_settings_deinit(struct http_target_settings *http);

/* settings_url.c. Here `node` is the URL's own. */
MUST_CHECK bool complete_url_template(const struct completion *completion, const char *url,
                                      const struct node *node, struct text_template *compiled);
