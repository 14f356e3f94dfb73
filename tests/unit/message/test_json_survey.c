#include "unit.h"

#include "message/json_survey.h"

static struct json_survey survey(const char *json)
{
    return json_survey_of(bytes_of_string(json));
}

TEST(empty_arrays_at_any_depth_are_no_records)
{
    assert_true(survey(" { } ").has_no_elements);
    assert_true(survey("{\"total\": 1e999, \"data\": {\"items\": [ ], \"next\": null}}").has_no_elements);
    assert_true(survey("{\"items\": [], \"note\": \"[1] \xe4\"}").has_no_elements);
}

TEST(any_element_is_a_record)
{
    static const char *const pages[] = {"{\"a\": [null]}",         "{\"a\": [false]}",       "{\"a\": [0]}",
                                        "{\"a\": [\"\"]}",         "{\"a\": [{}]}",          "{\"a\": [[]]}",
                                        "{\"a\": [], \"b\": [1]}", "{\"a\": [1], \"b\": []}"};
    for (size_t i = 0; i < COUNT_OF(pages); i++)
        assert_false(survey(pages[i]).has_no_elements);
}

TEST(object_without_arrays_is_a_record_itself)
{
    assert_false(survey("{\"id\": 7}").has_no_elements);
}

TEST(failure_is_reported_only_at_the_top_and_by_content)
{
    static const char *const failures[] = {"{\"records\": null, \"errors\": [{\"code\": 7}]}",
                                           "{\"Error\": \"quota\"}", "{\"error\": true}",
                                           "{\"success\": false, \"records\": []}"};
    for (size_t i = 0; i < COUNT_OF(failures); i++)
        assert_non_null(survey(failures[i]).failure);
    static const char *const sound[] = {
        "{\"errors\": [], \"items\": [1]}",           "{\"error\": null, \"ok\": true}",
        "{\"error\": {\"code\": 0, \"text\": \"\"}}", "[{\"error\": \"a record's\"}]",
        "{\"data\": {\"error\": 1, \"ok\": false}}",  "{\"success\": [false]}"};
    for (size_t i = 0; i < COUNT_OF(sound); i++)
        assert_null(survey(sound[i]).failure);
}

TEST(longest_array_is_found_as_it_is_written)
{
    struct bytes array =
        survey("{\"links\": [4], \"d\": {\"results\": [[1], {\"a\": \"]\"} ]}}").longest_array;
    assert_true(bytes_equal(array, bytes_of_string("[[1], {\"a\": \"]\"} ]")));
}
