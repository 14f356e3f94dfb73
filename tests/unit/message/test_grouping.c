#include "selecting.h"

#include "base/memory.h"
#include "message/grouping.h"

static struct grouping grouping_of(const char *first, const char *second)
{
    struct grouping grouping = {.selectors = memory_zeroed(2, sizeof(struct selector *))};
    if (first != NULL)
        grouping.selectors[grouping.selector_count++] = parsed(first);
    if (second != NULL)
        grouping.selectors[grouping.selector_count++] = parsed(second);
    grouping_spell(&grouping);
    return grouping;
}

/* `expected` is the key, or the reason why there is none. Frees the grouping. */
static void assert_groups(struct grouping grouping, const char *body, enum grouping_result result,
                          const char *expected)
{
    struct message message = {.body = bytes_of_string(body)};
    struct buffer key = {0};
    struct buffer reason = {0};
    assert_int_equal(grouping_key(&grouping, &message, &key, &reason), result);
    assert_string_equal(buffer_string(&key), result == GROUPING_FOUND ? expected : "");
    assert_string_equal(buffer_string(&reason), result == GROUPING_FOUND ? "" : expected);
    buffer_deinit(&key);
    buffer_deinit(&reason);
    grouping_deinit(&grouping);
}

static void assert_glimpses(const char *selector, const char *body, const char *expected)
{
    struct grouping grouping = grouping_of(selector, NULL);
    struct buffer key = {0};
    grouping_glimpse(&grouping, &(struct message){.body = bytes_of_string(body)}, &key);
    assert_string_equal(buffer_string(&key), expected);
    buffer_deinit(&key);
    grouping_deinit(&grouping);
}

TEST(broken_body_shows_a_key_that_is_whole_before_the_break)
{
    assert_glimpses("json:/c", "{\"c\": \"c41\",}", "c41");
    assert_glimpses("json:/c", "{\"c\": \"c4", "");
    assert_glimpses("xpath:/o/c", "<o><c>c41</c><name>A & B</name></o>", "c41");
    assert_glimpses("xpath:/o/c", "<o><c>c41</c><name>K\xf6ln</name></o>", "c41");
    assert_glimpses("xpath:/o/c", "<o><c>c41</c>", "c41");
    assert_glimpses("xpath:/o/@c", "<o c='c41'><name></o>", "c41");
    assert_glimpses("xpath:/o/c", "<o><c>c4", "");
    assert_glimpses("xpath:/o/c", "<o><c>A & B</c></o>", "");
    assert_glimpses("xpath:/o/c", "<o><name>A & B</name><c>c41</c></o>", "");
    assert_glimpses("xpath:/o/c", "no XML", "");
}

TEST(none_puts_everything_in_one_group)
{
    assert_groups(grouping_of(NULL, NULL), NULL, GROUPING_FOUND, "(all)");
}

TEST(single_key_is_taken_as_it_is)
{
    assert_groups(grouping_of("body", NULL), "a|b\\\xff", GROUPING_FOUND, "a|b\\\xff");
}

TEST(different_parts_never_make_the_same_key)
{
    assert_groups(grouping_of("json:/0", "json:/1"), "[\"a|b\", \"c\"]", GROUPING_FOUND, "a\\|b|c");
    assert_groups(grouping_of("json:/0", "json:/1"), "[\"a\", \"b|c\"]", GROUPING_FOUND, "a|b\\|c");
    assert_groups(grouping_of("json:/0", "json:/1"), "[\"a\\\\\", 1]", GROUPING_FOUND, "a\\\\|1");
}

TEST(empty_key_or_part_is_missing)
{
    assert_groups(grouping_of("body", NULL), "", GROUPING_MISSING, "the message has no value for body");
    assert_groups(grouping_of("json:/0", "json:/1"), "[\"\", 1]", GROUPING_MISSING,
                  "the message has no value for json:/0");
    assert_groups(grouping_of("json:/0", "json:/1"), "[1]", GROUPING_MISSING,
                  "the message has no value for json:/1");
}

TEST(structure_is_not_a_key)
{
    assert_groups(grouping_of("json:/0", NULL), "[{}]", GROUPING_UNREADABLE,
                  "json:/0 is an object or an array, not a single value");
    assert_groups(grouping_of("xpath:/a", NULL), "<a><b/></a>", GROUPING_UNREADABLE,
                  "xpath:/a is an element with children, not a single value");
}

TEST(unreadable_part_outweighs_a_missing_one)
{
    assert_groups(grouping_of("key", "json:/0"), "[1", GROUPING_UNREADABLE,
                  "the body is not valid JSON: it ends too early");
}

/* The spelling is stored with the route, so a change to it would look like a change of group_by. */
TEST(spelling_does_not_change)
{
    struct grouping groupings[] = {grouping_of(NULL, NULL), grouping_of("key", NULL),
                                   grouping_of("key", "json:/\"")};
    static const char *const spellings[] = {"none", "key", "[\"key\", \"json:/\\\"\"]"};
    for (size_t i = 0; i < COUNT_OF(groupings); i++) {
        assert_string_equal(groupings[i].spelling, spellings[i]);
        grouping_deinit(&groupings[i]);
    }
}
