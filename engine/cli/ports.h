/* Finds out from /proc who listens on a TCP port of this machine. Nothing is sent to the port. */
#pragma once

#include <netinet/in.h>
#include <stdbool.h>

/* An IPv4 address is mapped into IPv6. */
struct port {
    struct in6_addr address;
    uint16_t number;
};

struct port port_of(const struct sockaddr *address);
/* Whether listening on one keeps a program from listening on the other. */
bool ports_clash(struct port left, struct port right);

/* Whether some listener clashes with the port, and every such listener is Siding's. The sockets of another
 * user's processes cannot be seen, so there it is enough that the socket's user runs a Siding. */
bool port_is_used_by_siding(struct port port);
