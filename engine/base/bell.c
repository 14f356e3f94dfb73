#include "base/bell.h"

#include "base/attributes.h"

#include <sys/eventfd.h>

int bell_open(void)
{
    int bell = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    REQUIRE(bell >= 0);
    return bell;
}

void bell_ring(int bell)
{
    (void)eventfd_write(bell, 1);
}

void bell_silence(int bell)
{
    eventfd_t rings;
    (void)eventfd_read(bell, &rings);
}
