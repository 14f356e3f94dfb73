#include "message/template.h"

#include "base/memory.h"

#include <string.h>

static struct template_part *add_part(struct text_template *compiled)
{
    compiled->parts = memory_resize(compiled->parts, compiled->count + 1, sizeof *compiled->parts);
    compiled->parts[compiled->count] = (struct template_part){0};
    return &compiled->parts[compiled->count++];
}

static void add_text(struct text_template *compiled, const char *start, const char *end)
{
    if (end > start)
        add_part(compiled)->text = string_format("%.*s", (int)(end - start), start);
}

/* Finds the next pair of braces that is meant as a selector, and returns the first of the two, or NULL. */
static const char *next_selector(const char *text)
{
    for (const char *brace = strchr(text, '{'); brace != NULL; brace = strchr(brace + 1, '{')) {
        size_t length = strcspn(brace + 1, "{}");
        char *inner = string_format("%.*s", (int)length, brace + 1);
        bool is_meant = brace[1 + length] == '}' && selector_is_meant(inner);
        free(inner);
        if (is_meant)
            return brace;
    }
    return NULL;
}

bool template_is_meant(const char *text)
{
    return next_selector(text) != NULL;
}

bool template_parse(const char *text, struct xml_namespaces namespaces, struct text_template *compiled,
                    struct error *error)
{
    *compiled = (struct text_template){0};
    size_t selector_count = 0;
    for (const char *brace = next_selector(text); brace != NULL; brace = next_selector(text)) {
        char *inner = string_format("%.*s", (int)strcspn(brace + 1, "}"), brace + 1);
        add_text(compiled, text, brace);
        text = brace + strlen(inner) + 2;
        bool parsed = selector_parse(inner, namespaces, &add_part(compiled)->selector, error);
        free(inner);
        if (!parsed) {
            struct error cause = *error;
            error_set(error, "holds a {selector} that %s", cause.message);
            return error_hint(error, "%s", cause.hint);
        }
        if (++selector_count > TEMPLATE_SELECTORS_MAX) {
            error_set(error, "holds more than %d selectors", TEMPLATE_SELECTORS_MAX);
            return error_hint(error, "use fewer");
        }
    }
    add_text(compiled, text, text + strlen(text));
    return true;
}

void template_deinit(struct text_template *compiled)
{
    for (size_t i = 0; i < compiled->count; i++) {
        free(compiled->parts[i].text);
        selector_free(compiled->parts[i].selector);
    }
    free(compiled->parts);
    *compiled = (struct text_template){0};
}

bool template_has_selector(const struct text_template *compiled)
{
    for (size_t i = 0; i < compiled->count; i++) {
        if (compiled->parts[i].selector != NULL)
            return true;
    }
    return false;
}

static bool expand_selector(const struct selector *selector, const struct message *message,
                            template_escape_fn *escape, struct buffer *out, struct buffer *reason)
{
    struct buffer value = {0};
    const char *fault = NULL;
    enum selection selection = selector_evaluate(selector, message, &value, reason);
    if (selection == SELECTION_STRUCTURE)
        fault = "is not a single value";
    else if (selection != SELECTION_UNREADABLE && value.size == 0)
        fault = "is missing or empty";
    else if (selection == SELECTION_VALUE && escape != NULL)
        fault = escape(out, buffer_bytes(&value));
    else
        buffer_append_bytes(out, buffer_bytes(&value));
    if (fault != NULL)
        buffer_append_format(reason, "%s %s", selector_spelling(selector), fault);
    buffer_deinit(&value);
    return fault == NULL && selection == SELECTION_VALUE;
}

bool template_expand(const struct text_template *compiled, const struct message *message,
                     template_escape_fn *escape, struct buffer *out, struct buffer *reason)
{
    for (size_t i = 0; i < compiled->count; i++) {
        const struct template_part *part = &compiled->parts[i];
        if (part->text != NULL)
            buffer_append_string(out, part->text);
        else if (!expand_selector(part->selector, message, escape, out, reason))
            return false;
    }
    return true;
}
