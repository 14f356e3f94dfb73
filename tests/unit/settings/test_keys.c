/* Rules that every row in the table of keys must keep. */
#include "loading.h"

#include "base/memory.h"
#include "settings/scalar.h"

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

static void check_range(const struct key *key)
{
    if (key->preset != NULL)
        accepted(key, key->preset);
    if (!is_number(key))
        return;
    long long max = accepted(key, key->max);
    assert_true(accepted(key, key->min) < max);
    bool may_be_long = strcmp(key->name, "parked_age") == 0 || strcmp(key->name, "max_backoff") == 0;
    if (key->size < sizeof(int64_t) || (key->type == KEY_DURATION && !may_be_long))
        assert_true(key->size >= sizeof(int32_t) && max <= INT32_MAX);
}

static void defaults_and_ranges_are_valid_and_fit_their_members(void **state)
{
    (void)state;
    visit(&FILE_KEY, check_range);
}

/* Looks for a table row that starts with the key's name, or with a path that ends in it. */
static void check_documented(const struct key *key)
{
    if (key->keys != NULL)
        return;
    struct buffer manual = {0};
    assert_int_equal(environment_of_process(".").read_file("docs/configuration.md", &manual), 0);
    char *name = string_format("%s` |", key->name);
    char *range = is_number(key) ? string_format("`%s` to `%s`", key->min, key->max) : string_copy("");
    char *preset = key->preset != NULL ? string_format("| `%s` |", key->preset) : string_copy("");
    bool found = false;
    char *rest = NULL;
    for (char *row = strtok_r((char *)manual.data, "\n", &rest); row != NULL;
         row = strtok_r(NULL, "\n", &rest))
        found |= strstr(row, name) != NULL && strstr(row, range) != NULL && strstr(row, preset) != NULL;
    if (!found)
        fail_msg("docs/configuration.md has no row with: %s %s %s", name, preset, range);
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
