#include "unit.h"

#include "message/json_emptiness.h"

static bool is_empty(const char *json)
{
    return json_has_only_empty_arrays(bytes_of_string(json));
}

static void empty_arrays_at_any_depth_are_no_records(void **state)
{
    (void)state;
    assert_true(is_empty(" { } "));
    assert_true(is_empty("{\"total\": 1e999, \"data\": {\"items\": [ ], \"next\": null}}"));
    assert_true(is_empty("{\"items\": [], \"note\": \"[1] \xe4\"}"));
}

static void any_element_is_a_record(void **state)
{
    (void)state;
    static const char *const pages[] = {"{\"a\": [null]}",        "{\"a\": [false]}", "{\"a\": [0]}",
                                        "{\"a\": [\"\"]}",        "{\"a\": [{}]}",    "{\"a\": [[]]}",
                                        "{\"a\": [], \"b\": [1]}"};
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        assert_false(is_empty(pages[i]));
}

static void object_without_arrays_is_a_record_itself(void **state)
{
    (void)state;
    assert_false(is_empty("{\"id\": 7}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(empty_arrays_at_any_depth_are_no_records),
        cmocka_unit_test(any_element_is_a_record),
        cmocka_unit_test(object_without_arrays_is_a_record_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
