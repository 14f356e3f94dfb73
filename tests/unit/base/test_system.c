#include "unit.h"

#include "base/system.h"

#include <time.h>

TEST(clock_counts_milliseconds)
{
    int64_t start_ms = system_now_ms();
    nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
    assert_in_range(system_now_ms() - start_ms, 19, 15000);
}

TEST(tokens_are_positive_and_differ)
{
    int64_t previous = 0;
    for (int i = 0; i < 1000; i++) {
        int64_t token = system_token();
        assert_true(token > 0 && token != previous);
        previous = token;
    }
}
