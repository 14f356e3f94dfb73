#include "selecting.h"

#include "message/json_pointer.h"

TEST(pointer_follows_rfc_6901)
{
    const char *body =
        "{\"\": 0, \"a/b\": 1, \"m~n\": 2, \"~1\": 3, \" \": 4, \"0\": 5, \"l\": [6, [7], {\"x\": 8}]}";
    assert_value("json:/", body, "0");
    assert_value("json:/a~1b", body, "1");
    assert_value("json:/m~0n", body, "2");
    assert_value("json:/~01", body, "3");
    assert_value("json:/ ", body, "4");
    assert_value("json:/0", body, "5");
    assert_value("json:/l/0", body, "6");
    assert_value("json:/l/1/0", body, "7");
    assert_value("json:/l/2/x", body, "8");
    assert_missing("json:/l/3", body);
    assert_missing("json:/l/-", body);
    assert_missing("json:/l/00", body);
    assert_missing("json:/l/0/0", body);
    assert_value("json:", "42", "42");
}

TEST(same_name_elsewhere_is_not_taken)
{
    assert_value(
        "json:/a/id",
        "{\"id\": 1, \"b\": {\"id\": 2}, \"a\": {\"c\": {\"id\": 3}, \"id\": 4}, \"d\": {\"id\": 5}}", "4");
    assert_missing("json:/a/id", "{\"a\": {}, \"b\": {\"id\": 1}, \"id\": 2}");
    assert_missing("json:/0/1", "[[1], [2, 3], 4]");
    assert_value("json:/2", "[null, {\"a\": [1, 2, 3]}, 9]", "9");
}

TEST(number_is_its_own_text)
{
    assert_value("json:/id", "{\"id\": 42}", "42");
    assert_value("json:/id", "{\"id\": \"42\"}", "42");
    assert_value("json:/id", "{\"id\": 123456789012345678901234567890}", "123456789012345678901234567890");
    assert_value("json:/id", "{\"id\": -1.50E+999}", "-1.50E+999");
    assert_value("json:/id", "{\"id\": false}", "false");
}

TEST(escapes_are_decoded)
{
    assert_value("json:/id", "{\"\\u0069d\": \"\\u00e9\\n\\ud83d\\ude00\"}", "é\n\U0001f600");
    assert_missing("json:/id", "{\"id\\u0000\": 1}");
}

TEST(null_and_an_empty_body_are_missing)
{
    assert_missing("json:/id", "{\"id\": null}");
    assert_missing("json:/a/id", "{\"a\": null}");
    assert_missing("json:/id", "");
    assert_value("json:/id", "{\"id\": \"\"}", "");
}

TEST(container_is_given_as_written)
{
    assert_structure("json:/a", "{\"a\": { \"b\": [1.0, {}] }, \"c\": []}", "{ \"b\": [1.0, {}] }");
    assert_structure("json:", " [1] ", "[1]");
}

TEST(whole_document_must_be_valid)
{
    static const char *const bodies[] = {
        "{\"id\": \"secret\"",
        "{\"id\": 1, secret}",
        "{\"id\": 1,}",
        "{\"id\": 1} secret",
        "{\"id\": 1} \"secret",
        "{\"id\": 1}{\"id\": 2}",
        "{\"id\": 1 /* secret */}",
        "{\"id\": 01}",
        "{\"id\": NaN}",
        " ",
        "\xef\xbb\xbf",
        "<secret/>",
    };
    for (size_t i = 0; i < COUNT_OF(bodies); i++)
        assert_unreadable("json:/id", bodies[i], "the body is not valid JSON");
    assert_unreadable("json:/id", "{\"id\": 1, \"a\": \"secret\xff\"}", "the body is not UTF-8 at byte 23");
}

TEST(repeated_name_matters_only_on_the_path)
{
    assert_unreadable("json:/id", "{\"id\": 1, \"id\": 2}", "twice");
    assert_unreadable("json:/a/id", "{\"a\": {\"id\": 1}, \"a\": null}", "twice");
    assert_value("json:/id", "{\"b\": 1, \"id\": 3, \"b\": {\"id\": 1, \"id\": 2}}", "3");
}

TEST(nesting_has_a_limit)
{
    for (size_t depth = JSON_DEPTH_MAX; depth <= JSON_DEPTH_MAX + 1; depth++) {
        struct buffer body = {0};
        append_repeated(&body, "[7,", depth - 1);
        buffer_append_byte(&body, '[');
        append_repeated(&body, "]", depth);
        if (depth == JSON_DEPTH_MAX)
            assert_value("json:/0", buffer_string(&body), "7");
        else
            assert_unreadable("json:/0", buffer_string(&body), "deeper than 1000");
        buffer_deinit(&body);
    }
}

TEST(encoding_does_not_change_the_value)
{
    assert_value("json:/id", "\xef\xbb\xbf{\"id\":\r\n\"é\"}\r\n", "é");
    assert_value_when_wide("json:/id", "{\"id\": \"\xe9\"}", "é");
}
