/* What the fuzz programs share. */
#pragma once

#include "base/error.h"
#include "base/memory.h"
#include "message/selector.h"
#include "message/unicode.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* The input up to its first NUL, in a block of just that size. Release with free(). */
static inline char *text_of(const uint8_t *data, size_t size)
{
    return string_format("%.*s", (int)size, size == 0 ? "" : (const char *)data);
}

static inline void require_one_line(const char *text)
{
    REQUIRE(text[0] != '\0' && strpbrk(text, "\r\n") == NULL);
}

static inline void require_helpful(const struct error *error)
{
    require_one_line(error->message);
    require_one_line(error->hint);
}

/* Evaluates the selector, if `text` is one. Returns whether `body` could be read. */
static inline bool evaluate(const char *text, struct bytes body)
{
    static const struct xml_namespace namespace = {"o", "urn:o"};
    struct selector *selector = NULL;
    struct error error;
    if (!selector_parse(text, (struct xml_namespaces){&namespace, 1}, &selector, &error)) {
        require_helpful(&error);
        return false;
    }
    require_one_line(selector_spelling(selector));
    struct message message = {.key = body, .body = body};
    struct buffer value = {0};
    struct buffer reason = {0};
    enum selection selection = selector_evaluate(selector, &message, &value, &reason);
    REQUIRE(selection == SELECTION_VALUE || selection == SELECTION_STRUCTURE || value.size == 0);
    REQUIRE((selection == SELECTION_UNREADABLE) == (reason.size > 0));
    REQUIRE(strchr(buffer_string(&reason), '\n') == NULL && unicode_is_utf8(buffer_bytes(&reason)));
    REQUIRE(!selector_glimpse(selector, &message, &value) || value.size > 0);
    buffer_deinit(&value);
    buffer_deinit(&reason);
    selector_free(selector);
    return selection != SELECTION_UNREADABLE;
}
