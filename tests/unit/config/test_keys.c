/* Rules that every row in the table of keys must keep. */
#include "loading.h"

#include "base/memory.h"
#include "config/scalar.h"

#include <glob.h>

static bool is_number(const struct key *key)
{
    return key->type >= KEY_COUNT && key->type <= KEY_RATE;
}

static void visit(const struct key *section, void (*check)(const struct key *key))
{
    for (const struct key *key = section->keys; key != NULL && key->name != NULL; key++) {
        check(key);
        visit(key, check);
    }
}

/* Returns the value as a whole number, where it is one. */
static long long accepted(const struct key *key, const char *text)
{
    struct buffer replacement = {0};
    struct error error;
    if (!scalar_check(key, &(struct value){NULL, text, &replacement, &ENVIRONMENT}, &error))
        fail_msg("%s: \"%s\" %s", key->name, text, error.message);
    long long number = strtoll(buffer_string(&replacement), NULL, 10);
    buffer_deinit(&replacement);
    return number;
}

/* Any other duration may reach a library that counts milliseconds in an int. */
static bool is_timed_by_the_database(const struct key *key)
{
    static const char *const names[] = {"parked_age", "max_backoff",    "stale_after", "drain_overdue_after",
                                        "history",    "payloads",       "gap_timeout", "window",
                                        "remember",   "orphan_timeout", "for",         "every"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(key->name, names[i]) == 0)
            return true;
    }
    return false;
}

static void check_range(const struct key *key)
{
    if (key->preset != NULL)
        accepted(key, key->preset);
    if (!is_number(key))
        return;
    long long max = accepted(key, key->max);
    assert_true(accepted(key, key->min) < max);
    if (key->size < sizeof(int64_t) || (key->type == KEY_DURATION && !is_timed_by_the_database(key)))
        assert_true(key->size >= sizeof(int32_t) && max <= INT32_MAX);
}

static void defaults_and_ranges_are_valid_and_fit_their_members(void **state)
{
    (void)state;
    visit(&FILE_KEY, check_range);
}

static void read_manual(struct buffer *manual)
{
    glob_t pages;
    assert_int_equal(glob("docs/{.,*}/*.md", GLOB_BRACE, NULL, &pages), 0);
    for (size_t i = 0; i < pages.gl_pathc; i++)
        assert_int_equal(environment_of_process(".").read_file(pages.gl_pathv[i], manual), 0);
    globfree(&pages);
}

/* Looks for a table row that starts with the key's name, or with a path that ends in it. */
static void check_documented(const struct key *key)
{
    if (key->keys != NULL)
        return;
    struct buffer manual = {0};
    read_manual(&manual);
    char *name = string_format("%s` |", key->name);
    char *range = is_number(key) ? string_format("`%s` to `%s`", key->min, key->max) : string_copy("");
    char *preset = key->preset != NULL ? string_format("| `%s` |", key->preset) : string_copy("");
    bool found = false;
    char *rest = NULL;
    for (char *row = strtok_r((char *)manual.data, "\n", &rest); row != NULL;
         row = strtok_r(NULL, "\n", &rest))
        found |= strstr(row, name) != NULL && strstr(row, range) != NULL && strstr(row, preset) != NULL;
    if (!found)
        fail_msg("the manual has no row with: %s %s %s", name, preset, range);
    free(name);
    free(range);
    free(preset);
    buffer_deinit(&manual);
}

static void manual_gives_every_key_with_its_default_and_range(void **state)
{
    (void)state;
    visit(&FILE_KEY, check_documented);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(defaults_and_ranges_are_valid_and_fit_their_members),
        cmocka_unit_test(manual_gives_every_key_with_its_default_and_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
