#include "net/cutting.h"

#include <sys/socket.h>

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
