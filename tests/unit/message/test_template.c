#include "selecting.h"

#include "message/template.h"

static const char *bracket(struct buffer *out, struct bytes value)
{
    buffer_append_format(out, "<%.*s>", (int)value.size, (const char *)value.data);
    return value.data[0] == '!' ? "is loud" : NULL;
}

/* `expected` is the text, or the reason for a failure. */
static void assert_expands(const char *text, const char *body, bool succeeds, const char *expected)
{
    struct message message = {.key = bytes_of_string("K"), .body = bytes_of_string(body)};
    struct text_template compiled;
    struct error error;
    struct buffer out = {0};
    struct buffer reason = {0};
    assert_true(template_parse(text, (struct xml_namespaces){0}, &compiled, &error));
    assert_int_equal(template_expand(&compiled, &message, bracket, &out, &reason), succeeds);
    assert_string_equal(buffer_string(succeeds ? &out : &reason), expected);
    buffer_deinit(&out);
    buffer_deinit(&reason);
    template_deinit(&compiled);
}

TEST(only_values_are_escaped_and_none_is_read_as_a_template)
{
    assert_expands("/a/{key}{json:/id}?b", "{\"id\": \"{key}\"}", true, "/a/<K><{key}>?b");
}

TEST(other_braces_are_text)
{
    assert_expands("{\"a\": {key}} {} {keys} {key", "", true, "{\"a\": <K>} {} {keys} {key");
    assert_expands("", "", true, "");
}

TEST(value_that_cannot_stand_there_is_named_but_not_quoted)
{
    assert_expands("/{json:/id}", "{}", false, "json:/id is missing or empty");
    assert_expands("/{json:/id}", "{\"id\": \"\"}", false, "json:/id is missing or empty");
    assert_expands("/{json:/id}", "{\"id\": [1]}", false, "json:/id is not a single value");
    assert_expands("/{json:/id}", "{\"id\": \"!\"}", false, "json:/id is loud");
}

static void assert_not_parsed(const char *text, const char *expected)
{
    struct text_template compiled;
    struct error error;
    assert_false(template_parse(text, (struct xml_namespaces){0}, &compiled, &error));
    assert_non_null(strstr(error.message, expected));
    template_deinit(&compiled);
}

TEST(wrong_selector_and_too_many_are_refused)
{
    assert_not_parsed("/{property:colour}", "holds a {selector} that names no property of a message");
    struct buffer many = {0};
    append_repeated(&many, "{key}", TEMPLATE_SELECTORS_MAX + 1);
    assert_not_parsed(buffer_string(&many), "more than 32");
    buffer_deinit(&many);
}
