/* Says which server a connection needs, where its URL names several or the only one may be a standby. */
#pragma once

/* Only SERVER_ANY accepts a primary from which another listed host has taken over. */
enum server_choice {
    SERVER_WRITABLE,       /* the only one that takes writes */
    SERVER_PREFER_PRIMARY, /* for reading: a read-only login will do, or a standby if there is nothing else */
    SERVER_TARGET,         /* the first that takes writes, since a user's own cluster may have several */
    SERVER_PRIMARY,        /* the same, or else a primary on which this login is read-only */
    SERVER_ANY,            /* the first that libpq accepts */
};
