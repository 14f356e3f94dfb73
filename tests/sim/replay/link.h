/* The replay's connection, which takes the place of engine/store/link.c: the linker finds link_submit here
 * first. So the engine's own stores write each call and read its answer, but the replay decides when it runs.
 */
#pragma once

#include "store/call.h"

struct link {
    PGconn *connection;
    struct call *submitted; /* it has yet to run; NULL if there is none */
    int64_t witness;        /* what the next report gives as its process's witness */
};

/* Runs a call, and returns its answer for the call's `done`. An error ends the program. */
PGresult *link_ask(struct link *link, const char *function, const struct params *params);

/* Runs the submitted call and gives its store the answer, which may submit another. */
void link_run(struct link *link);
