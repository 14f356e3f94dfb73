#include "base/system.h"

#include "base/attributes.h"

#include <sys/random.h>
#include <time.h>

int64_t system_now_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_BOOTTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int64_t system_wall_ms(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

void system_random(void *out, size_t size)
{
    int status = getentropy(out, size);
    REQUIRE(status == 0);
}

int64_t system_token(void)
{
    uint64_t value;
    system_random(&value, sizeof value);
    return (int64_t)(value >> 2) + 1;
}
