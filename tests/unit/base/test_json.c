#include "unit.h"

#include "base/json.h"

TEST_WITH(buffer, test_containers_nest_and_absent_values_are_null)
{
    struct json json = json_open_object(buffer);
    json_array(&json, "list");
    json_integer(&json, NULL, INT64_MIN);
    json_object(&json, NULL);
    json_boolean(&json, "yes", true);
    json_close(&json);
    json_verbatim(&json, NULL, bytes_of_string("[1.50]"));
    json_close(&json);
    json_string(&json, "none", NULL);
    json_hex(&json, "hex", bytes_of_string("\xff"));
    json_close(&json);
    assert_string_equal(buffer_string(buffer), "{\"list\":[-9223372036854775808,{\"yes\":true},[1.50]],"
                                               "\"none\":null,\"hex\":\"ff\"}");
}

TEST_WITH(buffer, test_any_bytes_become_text_that_is_safe_on_a_terminal)
{
    struct json json = json_open_array(buffer);
    json_text(&json, NULL, (struct bytes){(const uint8_t *)"\"\\\n\0\x7f\xc2\x9b\xc3\xa9\xff", 10});
    json_close(&json);
    assert_string_equal(buffer_string(buffer), "[\"\\\"\\\\\\n\\u0000\\u007f\\u009b\xc3\xa9\xef\xbf\xbd\"]");
}
