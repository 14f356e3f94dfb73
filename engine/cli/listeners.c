#include "cli/listeners.h"

#include "settings/checks.h"
#include "web/server.h"

#include <netdb.h>
#include <unistd.h>

/* It binds to no particular port, so only the host is tried. Whether a low port is allowed depends on who
 * runs the service. */
static bool check_address(const char *listen, struct error *error)
{
    struct buffer host = {0};
    uint16_t port = 0;
    struct addrinfo *found = NULL;
    REQUIRE(address_parse(listen, &host, &port));
    int failure = getaddrinfo(buffer_string(&host), "0",
                              &(struct addrinfo){.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, &found);
    buffer_deinit(&host);
    if (failure != 0)
        return error_set(error, "cannot listen on %s: %s", listen, gai_strerror(failure));
    int door = socket(found->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    bool ok = (door >= 0 && bind(door, found->ai_addr, found->ai_addrlen) == 0) ||
              error_set_errno(error, "cannot listen on %s", listen);
    if (door >= 0)
        close(door);
    freeaddrinfo(found);
    return ok || error_hint(error, "name an address that this machine has");
}

static bool check_listener(const struct listener_settings *listener, struct error *error)
{
    return web_check_tls(&listener->tls, error) && check_address(listener->listen, error);
}

bool check_admin_listener(const struct settings *settings, struct error *error)
{
    const struct listener_settings *listener = &settings->admin.listener;
    return listener->listen == NULL || check_listener(listener, error) || error_prefix(error, "admin");
}

bool check_route_listener(const struct route_settings *route, struct error *error)
{
    return route->source.kind != SOURCE_PUSH || check_listener(&route->source.push.listener, error);
}
