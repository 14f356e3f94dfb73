#include "brokers/cutting.h"

#include <sys/socket.h>
#include <time.h>

void socket_discard_on_close(int socket)
{
    struct linger none = {.l_onoff = 1, .l_linger = 0};
    (void)setsockopt(socket, SOL_SOCKET, SO_LINGER, &none, sizeof none);
}

void socket_cut(int socket)
{
    /* Linux's way to dissolve a connection. A shutdown alone would still send what is queued. */
    struct sockaddr nowhere = {.sa_family = AF_UNSPEC};
    (void)connect(socket, &nowhere, sizeof nowhere);
    (void)shutdown(socket, SHUT_RDWR);
}

bool thread_ends_within(pthread_t thread, int64_t wait_ms)
{
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    int64_t until_ns = until.tv_nsec + wait_ms * 1000000;
    until.tv_sec += until_ns / 1000000000;
    until.tv_nsec = until_ns % 1000000000;
    return pthread_timedjoin_np(thread, NULL, &until) == 0;
}
