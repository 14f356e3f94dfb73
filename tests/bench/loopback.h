/* What the benchmark's two servers share. */
#pragma once

#include <event2/event.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdlib.h>
#include <unistd.h>

typedef void client_fn(struct event_base *base, int socket);

struct listener {
    struct event_base *base;
    client_fn *take;
};

static inline struct sockaddr_in loopback_address(const char *port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)strtol(port, NULL, 10)),
                                .sin_addr = {htonl(INADDR_LOOPBACK)}};
}

static inline int without_delay(int socket)
{
    setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return socket;
}

static inline void on_knock(evutil_socket_t door, short what, void *context)
{
    (void)what;
    const struct listener *listener = context;
    int socket = accept(door, NULL, NULL);
    if (socket >= 0)
        listener->take(listener->base, without_delay(socket));
}

/* Until it is killed. Its timers are good to the microsecond. */
static inline int loopback_serve(const char *port, client_fn *take)
{
    struct event_config *config = event_config_new();
    event_config_set_flag(config, EVENT_BASE_FLAG_PRECISE_TIMER | EVENT_BASE_FLAG_NO_CACHE_TIME);
    struct listener listener = {event_base_new_with_config(config), take};
    struct sockaddr_in address = loopback_address(port);
    int door = socket(AF_INET, SOCK_STREAM, 0);
    if (bind(door, (struct sockaddr *)&address, sizeof address) != 0 || listen(door, SOMAXCONN) != 0)
        return 1;
    event_add(event_new(listener.base, door, EV_READ | EV_PERSIST, on_knock, &listener), NULL);
    return event_base_dispatch(listener.base);
}
