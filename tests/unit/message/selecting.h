/* What the tests of selectors and headers share. */
#pragma once

#include "unit.h"

#include "message/headers.h"
#include "message/selector.h"

#include <string.h>

static const struct xml_namespace ORDERS = {"o", "urn:orders"};

static inline void add_header(struct buffer *headers, enum header_kind kind, const char *name,
                              const char *value)
{
    headers_append(headers, (struct header){kind, 0, bytes_of_string(name), bytes_of_string(value)});
}

static inline struct selector *parsed(const char *text)
{
    struct selector *selector = NULL;
    struct error error;
    if (!selector_parse(text, (struct xml_namespaces){&ORDERS, 1}, &selector, &error))
        fail_msg("%s %s", text, error.message);
    return selector;
}

/* `expected` is the value, or a part of the reason for an unreadable message. */
static inline void assert_selects(const char *text, const struct message *message, enum selection selection,
                                  const char *expected)
{
    struct selector *selector = parsed(text);
    struct buffer value = {0};
    struct buffer reason = {0};
    buffer_append_string(&value, "stale");
    enum selection actual = selector_evaluate(selector, message, &value, &reason);
    bool matches = selection == SELECTION_UNREADABLE
                       ? strstr(buffer_string(&reason), expected) != NULL && value.size == 0
                       : bytes_equal(buffer_bytes(&value), bytes_of_string(expected)) && reason.size == 0;
    if (actual != selection || !matches || strstr(buffer_string(&reason), "secret") != NULL)
        fail_msg("%s gave %d \"%s\" (%s), not %d \"%s\"", text, actual, buffer_string(&value),
                 buffer_string(&reason), selection, expected);
    buffer_deinit(&value);
    buffer_deinit(&reason);
    selector_free(selector);
}

static inline void assert_value(const char *text, const char *body, const char *value)
{
    assert_selects(text, &(struct message){.body = bytes_of_string(body)}, SELECTION_VALUE, value);
}

static inline void assert_structure(const char *text, const char *body, const char *value)
{
    assert_selects(text, &(struct message){.body = bytes_of_string(body)}, SELECTION_STRUCTURE, value);
}

static inline void assert_missing(const char *text, const char *body)
{
    assert_selects(text, &(struct message){.body = bytes_of_string(body)}, SELECTION_MISSING, "");
}

static inline void assert_unreadable(const char *text, const char *body, const char *reason)
{
    assert_selects(text, &(struct message){.body = bytes_of_string(body)}, SELECTION_UNREADABLE, reason);
}

/* The value is the same in UTF-16 and UTF-32, in both byte orders, with a mark or with a content type. */
static inline void assert_value_when_wide(const char *text, const char *latin1_body, const char *value)
{
    for (unsigned form = 0; form < 8; form++) {
        unsigned width = form & 1 ? 4 : 2;
        struct buffer body = {0};
        for (size_t i = form & 2 ? 0 : 1; i <= strlen(latin1_body); i++) {
            uint32_t code = i == 0 ? 0xfeff : (uint8_t)latin1_body[i - 1];
            for (unsigned byte = 0; byte < width; byte++)
                buffer_append_byte(&body, (uint8_t)(code >> 8 * (form & 4 ? width - 1 - byte : byte)));
        }
        struct buffer headers = {0};
        const char *type = width == 4 ? "text/plain; charset=utf-32" : "text/plain; charset=utf-16";
        if ((form & 2) == 0)
            add_header(&headers, HEADER_KIND_HEADER, "Content-Type", type);
        struct message message = {.body = buffer_bytes(&body), .headers = buffer_bytes(&headers)};
        assert_selects(text, &message, SELECTION_VALUE, value);
        message.body.size--;
        assert_selects(text, &message, SELECTION_UNREADABLE, width == 4 ? "is not UTF-32" : "is not UTF-16");
        buffer_deinit(&headers);
        buffer_deinit(&body);
    }
}

static inline void append_repeated(struct buffer *out, const char *text, size_t count)
{
    for (size_t i = 0; i < count; i++)
        buffer_append_string(out, text);
}
