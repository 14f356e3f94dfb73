#include "selecting.h"

TEST(each_selector_reads_its_part)
{
    static const char *const cases[][2] = {
        {"key", "{\"id\": 7}"},
        {"key:json:/id", "7"},
        {"header:type", "from header"},
        {"property:type", "from property"},
        {"body", "[8]"},
        {"json:/0", "8"},
        {"timestamp", "1700000000123"},
        {"topic", "orders"},
        {"partition", "0"},
        {"offset", "9000000000"},
        {"group", "A"},
    };
    struct buffer headers = {0};
    add_header(&headers, HEADER_KIND_HEADER, "type", "from header");
    add_header(&headers, HEADER_KIND_PROPERTY, "type", "from property");
    struct message message = {.key = bytes_of_string("{\"id\": 7}"),
                              .body = bytes_of_string("[8]"),
                              .headers = buffer_bytes(&headers),
                              .topic = bytes_of_string("orders"),
                              .offset = 9000000000,
                              .timestamp_ms = 1700000000123,
                              .group = bytes_of_string("A")};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_selects(cases[i][0], &message, SELECTION_VALUE, cases[i][1]);
    buffer_deinit(&headers);
}

TEST(absent_parts_are_missing)
{
    static const char *const texts[] = {"key",       "key:json:/a", "header:a", "property:app_id",
                                        "body",      "json:/a",     "xpath:/a", "timestamp",
                                        "partition", "offset",      "group"};
    struct message message = {
        .partition = -1, .offset = -1, .timestamp_ms = -1, .group = bytes_of_string("")};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        assert_selects(texts[i], &message, SELECTION_MISSING, "");
}

TEST(reason_says_which_part_is_broken)
{
    struct message message = {.key = bytes_of_string("secret")};
    assert_selects("key:json:/a", &message, SELECTION_UNREADABLE, "the key is not valid JSON");
}

TEST(form_field_is_decoded)
{
    assert_value("form:id", "xid=1&id=%2B49+M%c3%bcller%26Co=x&idx=2", "+49 Müller&Co=x");
    assert_value("form:a[b c]", "&&a%5Bb+c%5D=5%&z\r\n", "5%");
    assert_value("form:id", "id=%4%41\n", "%4A");
    assert_value("form:id", "a=1&a=2&id", "");
    assert_missing("form:id", "ID=1&a=id");
    assert_missing("form:id", "{\"id\": 1}");
    assert_unreadable("form:id", "id=secret&id=2", "the field id twice");
    assert_unreadable("form:id", "--b\r\n\r\nsecret&id=1\r\n--b--", "multipart");
}

TEST(wrong_selector_is_refused_with_a_hint)
{
    static const char *const cases[][2] = {
        {"", "is not a selector"},
        {"keys", "is not a selector"},
        {"$.id", "is not a selector"},
        {"key:xpath:/a", "is not a selector"},
        {"form:", "field's name"},
        {"header:", "header's name"},
        {"header: a", "header's name"},
        {"property:messageId", "no property of a message"},
        {"json:id", "starts with /"},
        {"json:/a~2", "~"},
        {"json:/a~", "~"},
        {"json:/a\n", "line break"},
        {"xpath:", "not a valid XPath"},
        {"xpath:/a[", "not a valid XPath"},
        {"xpath:/a[@b = $c]", "not a valid XPath"},
        {"xpath:concat(/a)", "not a valid XPath"},
        {"xpath:/o:a[p:b]", "prefix \"p\""},
        {"xpath:/a[lower-case(.)]", "lower-case()"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct selector *selector = NULL;
        struct error error = {0};
        bool sound = selector_parse(cases[i][0], (struct xml_namespaces){&ORDERS, 1}, &selector, &error);
        if (sound || strstr(error.message, cases[i][1]) == NULL || error.hint[0] == '\0')
            fail_msg("%s gave \"%s\"", cases[i][0], error.message);
    }
}

TEST(spelling_is_one_line_with_the_namespaces_in_use)
{
    struct selector *selector = parsed("xpath:/o:a[child::b = 'x:y(']\n  /o:c\n");
    assert_string_equal(selector_spelling(selector),
                        "xpath:/o:a[child::b = 'x:y('] /o:c xmlns:o=\"urn:orders\"");
    selector_free(selector);
}
