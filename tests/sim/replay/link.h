/* The replay's connection, which takes the place of engine/store/link.c: the linker finds link_submit here
 * first. So the engine's own stores write each call and read its answer, but a call is answered before
 * link_submit returns. An error of the database ends the program. */
#pragma once

#include "store/link.h"

#include <libpq-fe.h>

struct call;

struct link {
    PGconn *connection;
    int64_t witness;         /* what the next report gives as its process's witness */
    struct call *marks_call; /* of the round store that last read marks, and where its answer went */
    void (*marks_done)(struct call *call, PGresult *result);
};

PGconn *sql_connect(const char *url);
/* Runs statements. Release the result with PQclear(). */
PGresult *sql_query(PGconn *connection, const char *format, ...) PRINTF_LIKE(2);

/* A store reads the marks straight after their round. In the simulator other calls come between the two, and
 * the reading may be repeated. This reads a drain's marks once more, and ends like a round. */
void link_read_marks(struct link *link, int64_t token);
