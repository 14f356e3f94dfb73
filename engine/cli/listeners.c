#include "cli/listeners.h"

#include "cli/ports.h"
#include "config/checks.h"
#include "net/server.h"

#include <errno.h>
#include <netdb.h>
#include <unistd.h>

/* The server takes the first address that is found. Release with freeaddrinfo(). */
static bool resolve(const char *listen, struct addrinfo **found, struct error *error)
{
    struct buffer host = {0};
    uint16_t port = 0;
    REQUIRE(address_parse(listen, &host, &port));
    int failure = getaddrinfo(buffer_string(&host), NUMBER(port),
                              &(struct addrinfo){.ai_flags = AI_PASSIVE, .ai_socktype = SOCK_STREAM}, found);
    buffer_deinit(&host);
    return failure == 0 || error_set(error, "cannot listen on %s: %s", listen, gai_strerror(failure));
}

/* Returns errno, or 0. It binds with the server's own options, so a server that starts meanwhile can still
 * bind. */
static int try_binding(const struct addrinfo *address)
{
    int door = socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC, 0);
    if (door < 0)
        return errno;
    setsockopt(door, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    int failure = bind(door, address->ai_addr, address->ai_addrlen) == 0 ? 0 : errno;
    close(door);
    return failure;
}

static bool check_address(const char *listen, struct error *error)
{
    struct addrinfo *found = NULL;
    if (!resolve(listen, &found, error))
        return false;
    int failure = try_binding(found);
    bool ok = failure == 0 || ((failure == EADDRINUSE || failure == EACCES) &&
                               port_is_used_by_siding(port_of(found->ai_addr)));
    freeaddrinfo(found);
    if (ok)
        return true;
    errno = failure;
    error_set_errno(error, "cannot listen on %s", listen);
    if (failure == EADDRINUSE)
        return error_hint(
            error,
            "no Siding that can be seen from here has that port; change listen, or stop what is using it");
    return error_hint(error, failure == EACCES
                                 ? "choose a port from 1024 up, or check with the rights that the service has"
                                 : "name an address that this machine has");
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

static bool addresses_clash(const char *listen, const char *other)
{
    struct addrinfo *found[2] = {NULL, NULL};
    struct error ignored;
    bool clash = resolve(listen, &found[0], &ignored) && resolve(other, &found[1], &ignored) &&
                 ports_clash(port_of(found[0]->ai_addr), port_of(found[1]->ai_addr));
    for (size_t i = 0; i < COUNT_OF(found) && found[i] != NULL; i++)
        freeaddrinfo(found[i]);
    return clash;
}

bool check_route_listener(const struct invocation *invocation, const struct route_settings *route,
                          struct error *error)
{
    if (route->source.listener == NULL)
        return true;
    const char *listen = route->source.listener->listen;
    const char *admin = invocation->settings->admin.listener.listen;
    if (admin != NULL && addresses_clash(listen, admin)) {
        error_set(error, "cannot listen on %s: admin has that port", listen);
        return error_hint(error, "give each a port of its own");
    }
    for (const struct route_settings *other = invocation->settings->routes; other < route; other++) {
        const char *taken = other->source.listener == NULL ? NULL : other->source.listener->listen;
        if (taken != NULL && route_is_chosen(invocation, other) && !strings_equal(listen, taken) &&
            addresses_clash(listen, taken)) {
            error_set(error, "cannot listen on %s: route \"%s\" has that port, as %s", listen, other->name,
                      taken);
            return error_hint(error, "to share it, write listen in the same way for both");
        }
    }
    return check_listener(route->source.listener, error);
}
