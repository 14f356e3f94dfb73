/* Makes one try at a connection, and asks the server what it is. Each call blocks, on any thread, and the
 * caller owns the connection. This header is private to its folder. */
#pragma once

#include "postgres/search.h"

/* The roles are listed from the worst to the best. */
enum server_role {
    ROLE_UNKNOWN, /* there is no connection, or it gave no answer */
    ROLE_STANDBY,
    ROLE_READ_ONLY, /* a primary, on which this login's transactions are read-only */
    ROLE_WRITABLE,
};

/* A member that the server has not told is 0. */
struct standing {
    enum server_role role;
    int64_t system;     /* its identifier, which all copies of a server share */
    int64_t timeline;   /* each promotion starts a later one */
    int64_t started_us; /* tells two servers from two addresses of one */
};

/* Narrows an attempt to some of the URL's servers. A NULL member leaves the URL's value. */
struct narrowing {
    char *host;
    char *address;
    char *port;
    const char *session_attributes; /* unless the URL has its own */
    bool takes_any_role;            /* whatever the URL says */
};

struct attempt {
    PGconn *connection; /* also after a failure */
    struct standing standing;
    struct error error; /* if the role is unknown */
};

/* All three block. The first asks the server nothing, and the second only for its role. */
PGconn *attempt_dial(const struct search *search, const struct narrowing *narrowing);
struct attempt attempt_make(const struct search *search, const struct narrowing *narrowing);
/* Asks for the rest of the standing. */
void attempt_identify(struct attempt *attempt, const struct search *search);

/* The role with which a search is content. */
static inline enum server_role least_role_for(enum server_choice choice)
{
    return choice == SERVER_WRITABLE || choice == SERVER_TARGET ? ROLE_WRITABLE : ROLE_READ_ONLY;
}
