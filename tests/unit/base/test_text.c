#include "unit.h"

#include "base/text.h"

#define ASSERT_WRITES(append, literal, expected)                                                             \
    assert_writes(append, (struct bytes){(const uint8_t *)(literal), sizeof(literal) - 1}, expected)

static void assert_writes(void (*append)(struct buffer *, struct bytes), struct bytes value,
                          const char *expected)
{
    struct buffer out = {0};
    append(&out, value);
    assert_string_equal(buffer_string(&out), expected);
    buffer_deinit(&out);
}

TEST(only_well_formed_utf8_is_a_character)
{
    static const char *const sound[] = {"a", "é", "€", "\xf4\x8f\xbf\xbf"};
    static const char *const malformed[] = {
        "",         "\x80",         "\xc0\x80",         "\xe0\x80\x80", "\xed\xa0\x80",
        "\xe2\x82", "\xe2\x28\xa1", "\xf4\x90\x80\x80", "\xff"};
    for (size_t i = 0; i < COUNT_OF(sound); i++)
        assert_int_equal(text_character_size(bytes_of_string(sound[i])), i + 1);
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_int_equal(text_character_size(bytes_of_string(malformed[i])), 0);
}

TEST(line_holds_no_break_or_control)
{
    ASSERT_WRITES(text_append_line, " \ta \r\n é\n", "a é");
    ASSERT_WRITES(text_append_line, "\0\x1b\xff\xc2\x85", "\ufffd\ufffd\ufffd\ufffd");
}

TEST(json_string_cannot_be_left)
{
    ASSERT_WRITES(text_append_json, "\"\\\n\0é\xff", "\"\\\"\\\\\\u000a\\u0000é\ufffd\"");
}

TEST(percent_encoding_keeps_only_unreserved_characters)
{
    ASSERT_WRITES(text_append_percent_encoded, "aZ9-._~ /%@[`{\r\n\0\xff",
                  "aZ9-._~%20%2F%25%40%5B%60%7B%0D%0A%00%FF");
}

TEST(hex_has_two_digits_a_byte)
{
    ASSERT_WRITES(text_append_hex, "\0\x0f\xf0", "000ff0");
}
