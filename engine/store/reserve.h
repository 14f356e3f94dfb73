/* The reserve is one connection that a process keeps for when the database gives it no more. Any thread may
 * borrow it, one at a time. It outlives a reload, since a new one might not be had, so each call names the
 * database that it means. */
#pragma once

#include "store/session.h"

struct reserve;

/* It has no connection until reserve_keep has succeeded. */
struct reserve *reserve_new(void);
void reserve_free(struct reserve *reserve);

/* Connects, or makes sure that the connection still stands, and returns whether there is one. It blocks, but
 * not once `stop_wakeup` has been signalled. No borrower waits while it connects. */
bool reserve_keep(struct reserve *reserve, const struct database_settings *database, int stop_wakeup);

/* Returns NULL if there is no reserve, or no connection to that database. Otherwise the session must be given
 * back. */
struct session *reserve_borrow(struct reserve *reserve, const struct database_settings *database);
void reserve_give_back(struct reserve *reserve, bool has_worked);

/* Runs a query that only reads, for a few seconds at most. A query that fails does not cost the connection.
 * Without a connection it leaves `error` as it is. */
MUST_CHECK bool reserve_read(struct reserve *reserve, const struct database_settings *database,
                             const char *sql, struct rows *rows, struct error *error);

/* Records why a route cannot run. Returns the route's id, or 0 if nothing could be recorded. */
int32_t reserve_note_stop(struct reserve *reserve, const struct database_settings *database,
                          const char *route, const char *cause);
