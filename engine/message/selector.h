/* A selector names a value in a message: `key`, `header:NAME`, `json:/pointer` and so on. The route's
 * settings own it. Any number of threads may evaluate it on messages that have a parsed body (see
 * parsed_body.h), but only one thread on messages that have none. */
#pragma once

#include "base/error.h"
#include "message/message.h"

struct selector;

enum selector_kind {
    SELECTOR_KEY,
    SELECTOR_KEY_JSON,
    SELECTOR_HEADER,
    SELECTOR_PROPERTY,
    SELECTOR_JSON,
    SELECTOR_XPATH,
    SELECTOR_FORM,
    SELECTOR_BODY,
    SELECTOR_TIMESTAMP,
    SELECTOR_TOPIC,
    SELECTOR_PARTITION,
    SELECTOR_OFFSET,
    SELECTOR_GROUP,
};

enum selection {
    SELECTION_VALUE,     /* possibly an empty one */
    SELECTION_STRUCTURE, /* a JSON object or array, as written, or the text in an XML element with children */
    SELECTION_MISSING,   /* the message is sound, and has nothing there, or null */
    SELECTION_UNREADABLE, /* the message cannot be parsed */
    SELECTION_NULL,       /* only from json_pointer_select; a selector takes it as missing */
};

/* What the caller will do with a value. */
enum value_form {
    VALUE_AS_BYTES, /* `body` is the bytes that came */
    VALUE_AS_TEXT,  /* `body` is converted to UTF-8, unless it is binary data, which shows by a NUL */
    VALUE_AS_JSON,  /* likewise, and a JSON string keeps its quotes and escapes */
};

struct xml_namespace {
    const char *prefix;
    const char *uri;
};

struct xml_namespaces {
    const struct xml_namespace *items;
    size_t count;
};

/* Keeps nothing of its arguments. An error has a hint, and reads on from the text: "is not a selector". */
MUST_CHECK bool selector_parse(const char *text, struct xml_namespaces namespaces, struct selector **selector,
                               struct error *error);
void selector_free(struct selector *selector);

/* From now on, an XML element with children is selected as a document of its own, and not as its text. */
void selector_keep_markup(struct selector *selector);

/* From now on it looks for a header by its name in lower case, as those that came by HTTP are stored. */
void selector_ignore_case(struct selector *selector);

/* From now on it reads bodies under this setting of the route, which it borrows. See encoding.h. */
void selector_set_encoding(struct selector *selector, const char *setting);

/* Whether `text` starts as a selector does, however wrong the rest may be. */
bool selector_is_meant(const char *text);

enum selector_kind selector_kind(const struct selector *selector);
/* One line. That of an XPath includes the namespaces that it uses. */
const char *selector_spelling(const struct selector *selector);

/* Replaces the content of `value`. If the message is unreadable, appends to `reason` one line that says why
 * and quotes nothing from it. */
enum selection selector_evaluate(const struct selector *selector, const struct message *message,
                                 struct buffer *value, struct buffer *reason);
enum selection selector_evaluate_as(const struct selector *selector, const struct message *message,
                                    enum value_form form, struct buffer *value, struct buffer *reason);
/* Whether a value that is missing is a JSON null, and so not absent. */
bool selector_finds_null(const struct selector *selector, const struct message *message);
/* As selector_evaluate, but a broken JSON body gives the value if that stands before the break. Returns
 * whether there is one. */
bool selector_glimpse(const struct selector *selector, const struct message *message, struct buffer *value);
