/* One connection that a process keeps for when the database gives it no more. Threads take turns on it. It
 * outlives a reload, since a new one might not be had. Each call names the database that it means, which a
 * reload may change. */
#pragma once

#include "store/session.h"

struct reserve;

/* It has no connection until reserve_keep has succeeded. */
struct reserve *reserve_new(void);
void reserve_free(struct reserve *reserve);

/* Connects, or makes sure that the connection still stands, and returns whether there is one. It blocks, but
 * not once `stop_wakeup` has been signalled. No borrower waits while it connects. */
bool reserve_keep(struct reserve *reserve, const struct database_settings *database, int stop_wakeup);

/* NULL if there is no connection to that database, or no reserve. Otherwise it must be given back, with
 * whether it worked. */
struct session *reserve_borrow(struct reserve *reserve, const struct database_settings *database);
void reserve_give_back(struct reserve *reserve, bool has_worked);

/* Runs a query that only reads, for a few seconds at most. A query that fails does not cost the connection.
 * Without a connection it leaves `error` as it is. */
MUST_CHECK bool reserve_read(struct reserve *reserve, const struct database_settings *database,
                             const char *sql, struct rows *rows, struct error *error);

/* See siding._note_stop. Returns the route's id, or 0 if nothing could be said. */
int32_t reserve_note_stop(struct reserve *reserve, const struct database_settings *database,
                          const char *route, const char *cause);
