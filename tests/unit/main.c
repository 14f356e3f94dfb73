/* Runs every TEST of a program. */
#include "unit.h"

enum {
    TESTS_MAX = 256
};

static struct CMUnitTest tests[TESTS_MAX];
static size_t count;

void unit_register(struct CMUnitTest test)
{
    assert_true(count < TESTS_MAX);
    tests[count++] = test;
}

int main(void)
{
    return count == 0 || _cmocka_run_group_tests("tests", tests, count, NULL, NULL) != 0;
}
