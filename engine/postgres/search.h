/* Connects to the right server among those that a URL names. It borrows the search, and blocks the caller's
 * thread. This header is private to its folder. */
#pragma once

#include "postgres/connection.h"

struct search {
    const struct database_settings *settings;
    enum server_choice choice;
    const char *database; /* NULL leaves the URL's, here and in `credentials` */
    struct credentials credentials;
};

/* Always yields a connection, which the caller must finish. After a failure it only tells how far the login
 * came. */
MUST_CHECK bool search_server(const struct search *search, PGconn **connection, struct error *error);
