/* Which server a connection needs, where its URL names several or the only one may be a standby. */
#pragma once

enum server_choice {
    SERVER_WRITABLE,
    SERVER_PRIMARY,        /* one that takes writes, or else a primary on which this login is read-only */
    SERVER_PREFER_PRIMARY, /* for reading: a read-only login will do, and a standby if there is nothing else
                            */
    SERVER_ANY,            /* the first that libpq accepts */
};
