/* Rules that every row in the table of keys must keep. */
#include "loading.h"

#include "base/memory.h"
#include "config/scalar.h"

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

TEST(defaults_and_ranges_are_valid_and_fit_their_members)
{
    visit(&FILE_KEY, check_range);
}
