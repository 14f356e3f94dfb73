#include "message/selector.h"

#include "base/memory.h"
#include "message/encoding.h"
#include "message/form_field.h"
#include "message/headers.h"
#include "message/parsed_body.h"
#include "message/unicode.h"
#include "message/xml.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

struct selector {
    enum selector_kind kind;
    struct buffer spelling;
    char *argument; /* what follows the colon */
    struct json_pointer *pointer;
    struct xpath *xpath;
    const char *encoding; /* the route's setting, or NULL */
};

/* A form that ends in a colon takes an argument. */
static const char *const FORMS[] = {
    [SELECTOR_KEY] = "key",        [SELECTOR_KEY_JSON] = "key:json:",
    [SELECTOR_HEADER] = "header:", [SELECTOR_PROPERTY] = "property:",
    [SELECTOR_JSON] = "json:",     [SELECTOR_XPATH] = "xpath:",
    [SELECTOR_BODY] = "body",      [SELECTOR_TIMESTAMP] = "timestamp",
    [SELECTOR_TOPIC] = "topic",    [SELECTOR_PARTITION] = "partition",
    [SELECTOR_OFFSET] = "offset",  [SELECTOR_GROUP] = "group",
    [SELECTOR_FORM] = "form:",
};

static const char *const PROPERTIES[] = {
    "content_type", "content_encoding", "delivery_mode", "priority",  "correlation_id",
    "reply_to",     "expiration",       "message_id",    "timestamp", "type",
    "user_id",      "app_id",           "exchange",
};

static bool find_form(const char *text, enum selector_kind *kind)
{
    for (size_t i = 0; i < COUNT_OF(FORMS); i++) {
        size_t length = strlen(FORMS[i]);
        if (strncmp(text, FORMS[i], length) == 0 && (FORMS[i][length - 1] == ':' || text[length] == '\0')) {
            *kind = (enum selector_kind)i;
            return true;
        }
    }
    return false;
}

static bool refuse(struct error *error, const char *message, const char *hint)
{
    error_set(error, "%s", message);
    return error_hint(error, "%s", hint);
}

static bool check_property(const char *name, struct error *error)
{
    for (size_t i = 0; i < COUNT_OF(PROPERTIES); i++) {
        if (strcmp(name, PROPERTIES[i]) == 0)
            return true;
    }
    struct buffer names = {0};
    for (size_t i = 0; i < COUNT_OF(PROPERTIES); i++)
        buffer_append_format(&names, "%s, ", PROPERTIES[i]);
    error_set(error, "names no property of a message");
    error_hint(error, "use one of %sor header:NAME for an application's header", buffer_string(&names));
    buffer_deinit(&names);
    return false;
}

static bool parse_argument(struct selector *selector, struct xml_namespaces namespaces, struct error *error)
{
    const char *argument = selector->argument;
    if (selector->kind == SELECTOR_XPATH)
        return xpath_compile(argument, namespaces, &selector->xpath, &selector->spelling, error);
    for (const char *at = argument; *at != '\0'; at++) {
        if (iscntrl((unsigned char)*at))
            return refuse(error, "holds a line break or another control character",
                          "write the selector on one line");
    }
    bool starts_name = argument[0] != '\0' && argument[0] != ' ';
    buffer_append_string(&selector->spelling, argument);
    switch (selector->kind) {
    case SELECTOR_HEADER:
        return (starts_name && argument[strlen(argument) - 1] != ' ') ||
               refuse(error, "needs a header's name, with no space around it",
                      "write it as in header:customer-id");
    case SELECTOR_FORM:
        return starts_name ||
               refuse(error, "needs a field's name, with no space before it", "write it as in form:customer");
    case SELECTOR_PROPERTY:
        return check_property(argument, error);
    case SELECTOR_JSON:
    case SELECTOR_KEY_JSON:
        return json_pointer_parse(argument, &selector->pointer, error);
    default:
        return true;
    }
}

bool selector_parse(const char *text, struct xml_namespaces namespaces, struct selector **selector,
                    struct error *error)
{
    enum selector_kind kind;
    *selector = NULL;
    if (!find_form(text, &kind))
        return refuse(error, "is not a selector",
                      "write key, header:NAME, property:NAME, json:/pointer, xpath:EXPR, "
                      "form:NAME, key:json:/pointer, body, timestamp, topic, partition or offset");
    struct selector *parsed = NEW(struct selector);
    parsed->kind = kind;
    parsed->argument = string_copy(text + strlen(FORMS[kind]));
    buffer_append_string(&parsed->spelling, FORMS[kind]);
    if (!parse_argument(parsed, namespaces, error)) {
        selector_free(parsed);
        return false;
    }
    *selector = parsed;
    return true;
}

void selector_free(struct selector *selector)
{
    if (selector == NULL)
        return;
    json_pointer_free(selector->pointer);
    xpath_free(selector->xpath);
    buffer_deinit(&selector->spelling);
    free(selector->argument);
    free(selector);
}

void selector_keep_markup(struct selector *selector)
{
    if (selector->xpath != NULL)
        xpath_keep_markup(selector->xpath);
}

void selector_set_encoding(struct selector *selector, const char *setting)
{
    selector->encoding = setting;
}

bool selector_is_meant(const char *text)
{
    enum selector_kind kind;
    return find_form(text, &kind);
}

void selector_ignore_case(struct selector *selector)
{
    for (char *at = selector->argument; selector->kind == SELECTOR_HEADER && *at != '\0'; at++)
        *at = (char)tolower((unsigned char)*at);
}

enum selector_kind selector_kind(const struct selector *selector)
{
    return selector->kind;
}

const char *selector_spelling(const struct selector *selector)
{
    return buffer_string(&selector->spelling);
}

static enum selection select_bytes(struct bytes found, struct buffer *value)
{
    buffer_append_bytes(value, found);
    return found.data == NULL ? SELECTION_MISSING : SELECTION_VALUE;
}

static enum selection select_number(int64_t found, struct buffer *value)
{
    if (found < 0)
        return SELECTION_MISSING;
    buffer_append_format(value, "%" PRId64, found);
    return SELECTION_VALUE;
}

/* `parsed` is NULL, or has `text` as its own. */
static enum selection select_in_text(const struct selector *selector, struct parsed_body *parsed,
                                     struct bytes text, bool keeps_quotes, struct buffer *value,
                                     struct buffer *fault)
{
    if (selector->xpath != NULL)
        return parsed != NULL ? parsed_body_select_xml(parsed, selector->xpath, value, fault)
                              : xpath_select(selector->xpath, text, value, fault);
    if (selector->pointer != NULL)
        return parsed != NULL ? parsed_body_select_json(parsed, selector->pointer, keeps_quotes, value, fault)
                              : json_pointer_select(selector->pointer, text, keeps_quotes, value, fault);
    return select_bytes(text, value);
}

/* `bytes` is the body, a field of it, or the key. A message's label says nothing of its key. */
static enum selection select_in_bytes(const struct selector *selector, const struct message *message,
                                      struct bytes bytes, enum value_form form, struct buffer *value,
                                      struct buffer *fault)
{
    bool is_key = selector->kind == SELECTOR_KEY_JSON;
    struct parsed_body *shared = is_key || selector->kind == SELECTOR_FORM ? NULL : message->parsed;
    struct parsed_body own = {0};
    struct parsed_body *parsed = shared != NULL ? shared : &own;
    enum selection selection = SELECTION_UNREADABLE;
    if (is_key ? parsed_body_decode(parsed, bytes, BYTES_ABSENT, NULL)
               : parsed_body_decode(parsed, bytes, message->headers, selector->encoding))
        selection = select_in_text(selector, shared, parsed->text, form == VALUE_AS_JSON, value, fault);
    else if (selector->kind == SELECTOR_BODY && memchr(bytes.data, 0, bytes.size) != NULL)
        selection = select_bytes(bytes, value);
    else
        buffer_append_format(fault, "%s%s%s", selector->kind == SELECTOR_FORM ? "has a field that " : "",
                             buffer_string(&parsed->text_fault),
                             is_key || encoding_is_noted(message->headers) ? "" : "; " ENCODING_ADVICE);
    parsed_body_deinit(&own);
    return selection;
}

/* Reads the body, or for `key:json:` the key. */
static enum selection select_within(const struct selector *selector, const struct message *message,
                                    enum value_form form, struct buffer *value, struct buffer *reason)
{
    bool is_key = selector->kind == SELECTOR_KEY_JSON;
    struct bytes bytes = is_key ? message->key : message->body;
    if (bytes.size == 0)
        return selector->kind == SELECTOR_BODY ? select_bytes(bytes, value) : SELECTION_MISSING;
    struct buffer field = {0};
    struct buffer fault = {0};
    enum selection selection = SELECTION_VALUE;
    /* A form's encoding is that of the bytes that its percent signs stand for. */
    if (selector->kind == SELECTOR_FORM) {
        selection = form_field_select(selector->argument, bytes, &field, &fault);
        bytes = buffer_bytes(&field);
    }
    if (selection == SELECTION_VALUE)
        selection = select_in_bytes(selector, message, bytes, form, value, &fault);
    if (selection == SELECTION_UNREADABLE) {
        buffer_clear(value);
        buffer_append_format(reason, "the %s %s", is_key ? "key" : "body", buffer_string(&fault));
    }
    buffer_deinit(&fault);
    buffer_deinit(&field);
    return selection;
}

static enum selection evaluate(const struct selector *selector, const struct message *message,
                               enum value_form form, struct buffer *value, struct buffer *reason)
{
    buffer_clear(value);
    switch (selector->kind) {
    case SELECTOR_KEY:
        return select_bytes(message->key, value);
    case SELECTOR_HEADER:
        return select_bytes(headers_find(message->headers, HEADER_KIND_HEADER, selector->argument), value);
    case SELECTOR_PROPERTY:
        return select_bytes(headers_find(message->headers, HEADER_KIND_PROPERTY, selector->argument), value);
    case SELECTOR_KEY_JSON:
    case SELECTOR_JSON:
    case SELECTOR_XPATH:
    case SELECTOR_FORM:
        return select_within(selector, message, form, value, reason);
    case SELECTOR_BODY:
        return form == VALUE_AS_BYTES ? select_bytes(message->body, value)
                                      : select_within(selector, message, form, value, reason);
    case SELECTOR_TIMESTAMP:
        return select_number(message->timestamp_ms, value);
    case SELECTOR_TOPIC:
        return select_bytes(message->topic, value);
    case SELECTOR_PARTITION:
        return select_number(message->partition, value);
    case SELECTOR_OFFSET:
        return select_number(message->offset, value);
    case SELECTOR_GROUP:
        return select_bytes(message->group.size > 0 ? message->group : BYTES_ABSENT, value);
    }
    return SELECTION_MISSING;
}

enum selection selector_evaluate(const struct selector *selector, const struct message *message,
                                 struct buffer *value, struct buffer *reason)
{
    return selector_evaluate_as(selector, message, VALUE_AS_BYTES, value, reason);
}

enum selection selector_evaluate_as(const struct selector *selector, const struct message *message,
                                    enum value_form form, struct buffer *value, struct buffer *reason)
{
    enum selection selection = evaluate(selector, message, form, value, reason);
    return selection == SELECTION_NULL ? SELECTION_MISSING : selection;
}

bool selector_finds_null(const struct selector *selector, const struct message *message)
{
    struct buffer ignored = {0};
    bool is_null = evaluate(selector, message, VALUE_AS_BYTES, &ignored, &ignored) == SELECTION_NULL;
    buffer_deinit(&ignored);
    return is_null;
}

bool selector_glimpse(const struct selector *selector, const struct message *message, struct buffer *value)
{
    struct buffer fault = {0};
    struct buffer scratch = {0};
    struct bytes text = message->body;
    struct error error;
    bool is_document = (selector->kind == SELECTOR_JSON || selector->kind == SELECTOR_XPATH) && text.size > 0;
    /* A byte that does not fit the encoding is a break like any other. */
    if (is_document &&
        !encoding_decode(&text, encoding_label(message->headers, selector->encoding).name, &scratch, &error))
        text.size = unicode_text_size(text);
    buffer_clear(value);
    xmlDoc *tree = is_document && selector->kind == SELECTOR_XPATH ? xml_read(text, true, &fault) : NULL;
    enum selection selection;
    if (!is_document)
        selection = selector_evaluate(selector, message, value, &fault);
    else if (selector->kind == SELECTOR_XPATH)
        selection = xpath_select_in_tree(
            message->parsed == NULL ? selector->xpath : parsed_body_xpath(message->parsed, selector->xpath),
            tree, value, &fault);
    else
        selection = json_pointer_select(selector->pointer, text, false, value, &fault);
    xmlFreeDoc(tree);
    buffer_deinit(&scratch);
    buffer_deinit(&fault);
    return selection != SELECTION_STRUCTURE && value->size > 0;
}
