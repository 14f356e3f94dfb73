#include "selecting.h"

#include "message/condition.h"

static enum truth test_with(bool needs_value, const char *by, char *in, const char *matches, const char *body)
{
    struct condition condition = {parsed(by), &in, in != NULL, NULL, .needs_value = needs_value};
    struct error error;
    struct buffer reason = {0};
    assert_true(matches == NULL || pattern_compile(matches, &condition.pattern, &error));
    enum truth truth = condition_test(&condition, &(struct message){.body = bytes_of_string(body)}, &reason);
    assert_int_equal(reason.size > 0, truth == TRUTH_UNKNOWN);
    buffer_deinit(&reason);
    condition_deinit(&condition);
    return truth;
}

static enum truth test_on(const char *by, char *in, const char *matches, const char *body)
{
    return test_with(false, by, in, matches, body);
}

TEST(list_compares_whole_values)
{
    assert_int_equal(test_on("json:/a", "42", NULL, "{\"a\": 42}"), TRUTH_YES);
    assert_int_equal(test_on("json:/a", "42", NULL, "{\"a\": \"42\"}"), TRUTH_YES);
    assert_int_equal(test_on("json:/a", "4", NULL, "{\"a\": 42}"), TRUTH_NO);
}

TEST(pattern_is_searched_for_in_any_bytes)
{
    assert_int_equal(test_on("body", NULL, "E\\d+", "\xff code E17"), TRUTH_YES);
    assert_int_equal(test_on("body", NULL, "Köln", "K\xf6ln"), TRUTH_UNKNOWN);
    assert_int_equal(test_on("body", NULL, "^.$", "é"), TRUTH_YES);
    assert_int_equal(test_on("body", NULL, "^E$", "E\n"), TRUTH_NO);
}

TEST(selector_alone_asks_whether_the_value_is_there)
{
    assert_int_equal(test_on("xpath://Fault", NULL, NULL, "<a><Fault><b/></Fault></a>"), TRUTH_YES);
    assert_int_equal(test_on("xpath://Fault", NULL, NULL, "<a/>"), TRUTH_NO);
}

TEST(missing_value_matches_nothing)
{
    assert_int_equal(test_on("json:/a", NULL, "^", "{\"a\": null}"), TRUTH_NO);
    assert_int_equal(test_on("json:/a", NULL, "^", NULL), TRUTH_NO);
}

TEST(needed_value_that_is_absent_gives_no_answer)
{
    assert_int_equal(test_with(true, "json:/op", "c", NULL, "{\"payload\": {\"op\": \"c\"}}"), TRUTH_UNKNOWN);
    assert_int_equal(test_with(true, "json:/a/b", NULL, "^", "{\"a\": null}"), TRUTH_UNKNOWN);
    assert_int_equal(test_with(true, "json:/a", "1", NULL, ""), TRUTH_UNKNOWN);
    assert_int_equal(test_with(true, "xpath:/a/b", "1", NULL, "<a><c/></a>"), TRUTH_UNKNOWN);
    assert_int_equal(test_with(true, "header:type", "1", NULL, "{}"), TRUTH_UNKNOWN);
}

TEST(null_an_empty_value_and_a_tombstone_are_judged)
{
    assert_int_equal(test_with(true, "json:/a", "1", NULL, "{\"a\": null}"), TRUTH_NO);
    assert_int_equal(test_with(true, "json:/a", "1", NULL, "{\"a\": \"\"}"), TRUTH_NO);
    assert_int_equal(test_with(true, "xpath:/a/b", "1", NULL, "<a><b/></a>"), TRUTH_NO);
    assert_int_equal(test_with(true, "json:/a", "1", NULL, NULL), TRUTH_NO);
}

TEST(broken_document_and_runaway_pattern_give_no_answer)
{
    assert_int_equal(test_on("json:/a", "1", NULL, "{\"a\": 1"), TRUTH_UNKNOWN);
    assert_int_equal(test_on("body", NULL, "^(a+)+$", "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaab"),
                     TRUTH_UNKNOWN);
}

TEST(wrong_pattern_is_refused)
{
    struct pattern *pattern = NULL;
    struct error error;
    assert_false(pattern_compile("a(b", &pattern, &error));
    assert_non_null(strstr(error.message, "missing closing parenthesis"));
}
