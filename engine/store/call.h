/* A call runs one of the functions in sql/ over a link, on the link's event loop. Whoever submits it owns it.
 * This header is private to the store. */
#pragma once

#include "base/list.h"
#include "store/link.h"
#include "store/wire.h"

struct call;

/* Takes `result`. The call may be submitted again from here. */
typedef void call_done_fn(struct call *call, PGresult *result);

struct call {
    const char *function;
    struct params params;
    call_done_fn *done;
    bool optional;    /* After a failure it ends with a NULL result. Any other call is sent again. */
    bool slow;        /* it has very much to do, so silence is no sign of a dead connection */
    bool is_binding;  /* no later call would make up for the loss of its commit */
    bool is_detached; /* Nobody else keeps it, so link_free frees it if it was never answered. */

    /* Set by the link. */
    struct list link;
    int64_t sent_ms; /* when the last attempt began */
    int attempts;
};

/* Borrows the call until `done` fires, on the loop and never inside this function. That empties its
 * params. */
void link_submit(struct link *link, struct call *call);

/* Counts the link's connections. Each new one may have led to a server that lacks the commits which were not
 * binding. */
int64_t link_connection_count(const struct link *link);

struct witness *link_witness(const struct link *link);

struct session;
/* Takes the connection. */
struct session *session_take(PGconn *connection);

/* Makes a call over a connection that blocks. It is sent again only after a deadlock. Release `result` with
 * PQclear(). */
MUST_CHECK bool session_call(struct session *session, const char *function, const struct params *params,
                             PGresult **result, struct error *error);
