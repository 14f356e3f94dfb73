/* One connection that a process keeps for when the database gives it no more. Threads take turns on it. */
#pragma once

#include "store/session.h"

struct reserve;

/* Borrows the settings. It has no connection until reserve_keep has succeeded. */
struct reserve *reserve_new(const struct database_settings *settings);
void reserve_free(struct reserve *reserve);

/* Connects, or makes sure that the connection still stands, and returns whether there is one. It blocks, but
 * not once `stop_bell` has rung. Only one thread may call it, so that the others never wait for a connection.
 */
bool reserve_keep(struct reserve *reserve, int stop_bell);

/* NULL if there is no connection, or no reserve. Otherwise it must be given back, with whether it worked. */
struct session *reserve_borrow(struct reserve *reserve);
void reserve_give_back(struct reserve *reserve, bool has_worked);

/* See siding._note_stop. Returns the route's id, or 0 if it is not known or nothing could be said. */
int32_t reserve_note_stop(struct reserve *reserve, const char *route, const char *cause);
