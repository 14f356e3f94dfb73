#include "base/wakeup.h"

#include "base/attributes.h"

#include <sys/eventfd.h>

int wakeup_open(void)
{
    int wakeup = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    REQUIRE(wakeup >= 0);
    return wakeup;
}

void wakeup_signal(int wakeup)
{
    (void)eventfd_write(wakeup, 1);
}

void wakeup_clear(int wakeup)
{
    eventfd_t count;
    (void)eventfd_read(wakeup, &count);
}
