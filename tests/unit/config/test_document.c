#include "loading.h"

static void assert_lease(struct bytes text, int64_t lease_ms)
{
    struct settings *settings = loaded_bytes(text);
    assert_int_equal(settings->routes[0].policy.lease_ms, lease_ms);
    settings_free(settings);
}

TEST(file_from_windows_loads_the_same)
{
    struct buffer marked = {0};
    struct buffer wide = {0};
    buffer_append_string(&marked, "\xef\xbb\xbf");
    buffer_append_string(&wide, "\xff\xfe");
    for (const char *at = "---\n" PLAIN_ROUTE "  lease: 7s\n...\n"; *at != '\0'; at++) {
        buffer_append_format(&marked, "%s%c", *at == '\n' ? "\r" : "", *at);
        buffer_append(&wide, (char[]){*at, 0}, 2);
    }
    assert_lease(buffer_bytes(&marked), 7000);
    assert_lease(buffer_bytes(&wide), 7000);
    buffer_deinit(&marked);
    buffer_deinit(&wide);
}

TEST(own_keys_win_over_merged_ones_and_earlier_over_later)
{
#define ANCHORS "x-a: &a {lease: &one 1s}\nx-b: &b {<<: *a, lease: 2s}\n"
    assert_lease(bytes_of_string(ANCHORS PLAIN_ROUTE "  lease: *one"), 1000);
    assert_lease(bytes_of_string(ANCHORS PLAIN_ROUTE "  <<: *b"), 2000);
    assert_lease(bytes_of_string(ANCHORS PLAIN_ROUTE "  <<: [*a, *b]"), 1000);
    assert_lease(bytes_of_string(ANCHORS PLAIN_ROUTE "  <<: *a\n  lease: 3s"), 3000);
}

TEST(error_in_a_merged_value_gives_its_line_and_the_route)
{
    assert_refused("x-a: &a\n  retry:\n    backoff: 3\n" PLAIN_ROUTE "  <<: *a",
                   "s.yaml:3: route \"orders\": retry.backoff: \"3\"");
}

TEST(doubtful_yaml_is_refused_at_its_line)
{
    assert_refused("", "s.yaml:1: the file is empty");
    assert_refused("# nothing\n---\n", "s.yaml:1: the file is empty");
    assert_refused("just words", "s.yaml:1: expected a map");
    assert_refused(PLAIN_ROUTE "---\nlog: {}", "s.yaml:6: a second YAML document");
    assert_refused(PLAIN_ROUTE "  lease: 1s\n  lease: 2s",
                   "s.yaml:7: route \"orders\": lease: the key is already set on line 6");
    assert_refused(PLAIN_ROUTE "  lease: a: b", "s.yaml:6: this is not valid YAML");
    assert_refused(PLAIN_ROUTE "  lease: 'hunter2\n\n", "that starts on line 6");
    assert_refused(PLAIN_ROUTE "  # caf\xe9\n", "s.yaml:6: this is not UTF-8");
    assert_refused(PLAIN_ROUTE "  lease: *nowhere", "s.yaml:6: an alias names no anchor");
    assert_refused(PLAIN_ROUTE "x-a: &a [*a]", "s.yaml:6: an alias names no anchor");
    assert_refused(PLAIN_ROUTE "  <<: text", "s.yaml:6: << merges a map");
    assert_refused(PLAIN_ROUTE "  lease: !secret a", "s.yaml:6: a YAML tag");
    assert_refused(PLAIN_ROUTE "  lease: \"1s\\0\"", "s.yaml:6: a key or a value holds a NUL");
    assert_refused(PLAIN_ROUTE "  [a]: b", "s.yaml:6: a key is not plain text");
}

TEST(marks_of_pasted_text_are_named)
{
    assert_refused(PLAIN_ROUTE "  group_by: 'header:a\u00a0b'",
                   "s.yaml:6: this line holds a no-break or zero-width space");
    assert_refused(PLAIN_ROUTE "  lease\u200b: 1s", "s.yaml:6: this line holds a no-break");
    assert_refused(PLAIN_ROUTE "  lease:\u00a01s\n  buffer: 1MiB", "s.yaml:6: this line holds a no-break");
    assert_refused("log:\n  level:\u00a0info\n  format: text", "s.yaml:2: this line holds a no-break");
    assert_refused(PLAIN_ROUTE "\tlease: 1s", "s.yaml:6: this line is indented with a tab");
    assert_refused("```yaml\n" PLAIN_ROUTE "```", "s.yaml:1: this line is a Markdown fence");
    assert_lease(bytes_of_string(PLAIN_ROUTE "  # a\u00a0remark\n  group_by: \"header:\\u00a0\""), 5000);
}

static void assert_expansion_refused(int leaf_size, const char *expected)
{
    struct buffer text = {0};
    buffer_append_format(&text, "x-0: &a0 a%0*d\n", leaf_size, 0);
    for (int i = 1; i < 25; i++)
        buffer_append_format(&text, "x-%d: &a%d [*a%d, *a%d]\n", i, i, i - 1, i - 1);
    assert_refused(buffer_string(&text), expected);
    buffer_deinit(&text);
}

TEST(aliases_cannot_grow_without_bound)
{
    assert_expansion_refused(1, "more than 100000 values");
    assert_expansion_refused(100000, "bytes of text");
}

TEST_WITH(buffer, depth_and_length_have_limits)
{
    assert_refused("[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[[1]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]]",
                   "more than 32 levels");
    for (int i = 0; i < 1001; i++)
        buffer_append_string(buffer, "- a\n");
    assert_refused(buffer_string(buffer), "s.yaml:1001: the file has more than 1000 entries");
}
