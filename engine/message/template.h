/* Fills in a text that has {selector} in it. A brace that does not enclose a selector, as in JSON, is
 * plain text. The settings of a target own its templates, and only that target's thread uses them. */
#pragma once

#include "message/selector.h"

enum {
    TEMPLATE_SELECTORS_MAX = 32
};

/* Exactly one is set. */
struct template_part {
    char *text;
    struct selector *selector;
};

struct text_template {
    struct template_part *parts;
    size_t count;
};

/* An error has a hint, and reads on from the text. Even if it fails, template_deinit() is due. */
MUST_CHECK bool template_parse(const char *text, struct xml_namespaces namespaces,
                               struct text_template *compiled, struct error *error);
void template_deinit(struct text_template *compiled);

/* Whether `text` has a {selector}, however wrong its argument may be. */
bool template_is_meant(const char *text);
bool template_has_selector(const struct text_template *compiled);

/* Appends `value` as the place needs it. If the place cannot hold it, returns why, reading on from the
 * selector: "holds a line break". Otherwise returns NULL. */
typedef const char *template_escape_fn(struct buffer *out, struct bytes value);

/* Appends the text, with each value through `escape`, or as it is if that is NULL. Fails on a value that is
 * missing, empty, unreadable or a structure, and then appends to `reason` one line that quotes nothing from
 * the message. One thread at a time may use a template. */
MUST_CHECK bool template_expand(const struct text_template *compiled, const struct message *message,
                                template_escape_fn *escape, struct buffer *out, struct buffer *reason);
