/* A footprint says what a route reads and where it delivers, in a form that the database may keep and
 * compare. Logins, passwords, tokens and headers play no part in it. The caller owns it, and any thread may
 * make one. */
#pragma once

#include "base/memory.h"
#include "config/settings.h"

/* One end of a route: the servers, and what it uses there. Its connector fills it in. A digest of it is
 * stored, so what a kind adds must stay the same in later releases. */
struct location {
    struct names addresses;
    struct buffer resource;
};

/* `address` is HOST or HOST:PORT. Spellings that are sure to mean the same are made the same. */
void location_add_address(struct location *location, const char *address, size_t length, const char *suffix);
/* A path, a topic or a statement. It may be NULL. */
void location_add_resource(struct location *location, const char *text);
/* The hosts, ports and database of a libpq URL that has been checked. */
void location_add_database_url(struct location *location, const char *url);
/* The host, path and query of an HTTP URL that has been checked, without its credentials. */
void location_add_http_url(struct location *location, const char *url);

struct footprint {
    /* Topics or queues. Any other source has one input: a digest of its path, query, or directory and
     * pattern. That of an inbox is empty. */
    struct names inputs;
    /* The servers at which all of them are read, as HOST:PORT; a queue's ends with its virtual host. A source
     * without a server has one empty address. */
    struct names addresses;
    char *target; /* a digest of the target's kind, address, and path, topic or statement */
};

void footprint_init(struct footprint *footprint, const struct route_settings *route);
void footprint_deinit(struct footprint *footprint);

/* A digest of the hosts, ports and database that a libpq URL names. The caller frees it. */
char *footprint_of_database(const char *url);
