/* Any text as a template, which then reads a message. */
#include "fuzz.h"

#include "message/template.h"

static void require_expands(const struct text_template *compiled, const char *text)
{
    struct message message = {.key = bytes_of_string("k"), .body = bytes_of_string("{\"a\": [1, {}]}")};
    struct buffer out = {0};
    struct buffer reason = {0};
    bool expanded = template_expand(compiled, &message, NULL, &out, &reason);
    REQUIRE(expanded == (reason.size == 0));
    REQUIRE(template_has_selector(compiled) || strcmp(buffer_string(&out), text) == 0);
    buffer_deinit(&out);
    buffer_deinit(&reason);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);
    struct text_template compiled;
    struct error error;
    if (template_parse(text, (struct xml_namespaces){0}, &compiled, &error))
        require_expands(&compiled, text);
    else
        require_helpful(&error);
    template_deinit(&compiled);
    free(text);
    return 0;
}
