#include "unit.h"

#include "base/system.h"

#include <time.h>

static void clock_counts_milliseconds(void **state)
{
    (void)state;
    int64_t start_ms = system_now_ms();
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    assert_in_range(system_now_ms() - start_ms, 19, 15000);
}

static void tokens_are_positive_and_differ(void **state)
{
    (void)state;
    int64_t previous = 0;
    for (int i = 0; i < 1000; i++) {
        int64_t token = system_token();
        assert_true(token > 0 && token != previous);
        previous = token;
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clock_counts_milliseconds),
        cmocka_unit_test(tokens_are_positive_and_differ),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
