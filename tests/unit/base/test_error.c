#include "unit.h"

#include "base/error.h"

#include <string.h>

TEST(context_goes_before_the_message_and_keeps_the_hint)
{
    struct error error;
    assert_false(error_set(&error, "no %s", "unit"));
    assert_false(error_hint(&error, "write %ds", 30));
    assert_false(error_prefix(&error, "line %d", 14));
    assert_string_equal(error.message, "line 14: no unit");
    assert_string_equal(error.hint, "write 30s");
}

TEST(new_error_keeps_nothing_of_the_old)
{
    struct error error = {"old", "old hint", true};
    error_set(&error, "new");
    assert_string_equal(error.hint, "");
    assert_false(error.is_users_input);
}

TEST(long_message_is_cut_at_its_end)
{
    struct error error;
    error_set(&error, "%0700d", 1);
    error_prefix(&error, "where%0700d", 2);
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
    assert_memory_equal(error.message, "where", 5);
}
