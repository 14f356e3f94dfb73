/* Opens connections to PostgreSQL, and puts their errors into words. Any thread may open one, and then owns
 * it. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "postgres/credentials.h"
#include "postgres/server_choice.h"

#include <libpq-fe.h>

/* Connects to the chosen kind of server. Blocks for up to the database's timeout for each attempt. All
 * listed hosts are tried at once, and then one after another if no server that has answered is the one
 * wanted. */
MUST_CHECK bool connection_open(const struct database_settings *settings, enum server_choice choice,
                                PGconn **connection, struct error *error);

/* Connects as somebody else, to the primary if there is one. There is a connection after ENTRY_PROVED and
 * ENTRY_TRUSTED, and an error after ENTRY_FULL and ENTRY_FAILED. */
enum entry connection_open_as(const struct database_settings *settings, struct credentials credentials,
                              PGconn **connection, struct error *error);

/* Whether another host of its URL has since taken over, or takes writes too. A new connection then finds the
 * right server, or says why there is none. Ask before each use: this never blocks, and has the other hosts
 * looked at every few seconds. */
bool connection_is_outdated(const PGconn *connection);
/* Whether that has not been asked for so long, as in a process that was frozen, that its next answer may be
 * out of date. Only a new connection waits for the other hosts. */
bool connection_is_stale(const PGconn *connection);

/* Takes in what the server has sent, without waiting. What is left after that can be seen on the socket.
 * Returns false if the connection has failed. */
MUST_CHECK bool connection_read(PGconn *connection);

/* Says why `result`, which may be NULL, is not a success. Returns false. */
bool connection_error(PGconn *connection, const PGresult *result, struct error *error);
/* Puts the database's name and address before the error. Returns false. */
bool connection_blame(PGconn *connection, struct error *error);

bool result_is_ok(const PGresult *result);
/* Empty unless the server has reported an error. For both, `result` may be NULL. */
const char *result_sqlstate(const PGresult *result);
bool result_has_sqlstate(const PGresult *result, const char *prefix);

/* `backend_pid` is what pg_backend_pid() gave. A pooler greets its clients with a number of its own. */
bool connection_is_pooled(const PGconn *connection, const char *backend_pid);
