/* These functions talk to the server over the caller's connection, in pipeline mode: each transaction is a
 * few statements and a sync. The server itself enforces the limits, so they apply even to late bytes. */
#pragma once

#include "connectors/sql/binding.h"

struct transaction_limits {
    int64_t lock_ms;      /* for each wait for a lock */
    int64_t run_ms;       /* for each statement */
    int64_t commit_by_ms; /* since 1970, on the server's clock: after it, the transaction rolls back */
};

/* Each returns false as libpq does. A probe has the statement described, and runs nothing of it. */
MUST_CHECK bool transaction_send_probe(PGconn *connection, const char *statement, int64_t timeout_ms);
MUST_CHECK bool transaction_send(PGconn *connection, const char *statement, const struct binding *binding,
                                 struct transaction_limits limits);

enum {
    REPLY_RESULTS_MAX = 5
};

/* The answer to one transaction. Starts zeroed. */
struct reply {
    PGresult *results[REPLY_RESULTS_MAX]; /* by statement */
    size_t statement;                     /* the one being read */
    PGresult *error;                      /* the first; if NULL once complete, the transaction committed */
};

enum reply_progress {
    REPLY_INCOMPLETE,
    REPLY_COMPLETE,
    REPLY_BROKEN, /* the connection is of no more use */
};

/* Takes what libpq has received of the oldest unanswered transaction. Never blocks. */
enum reply_progress reply_read(struct reply *reply, PGconn *connection);
/* Leaves it zeroed. */
void reply_deinit(struct reply *reply);

/* Returns the server's clock as a message's transaction began, or INT64_MIN. */
int64_t reply_clock_ms(const struct reply *reply);
bool reply_has_no_rows(const struct reply *reply);

struct probe {
    int64_t clock_ms;
    bool is_pooled;
    bool is_read_only;
};

/* Reads a complete answer to a probe, and tells the binding its types. A refusal is always an outage. */
MUST_CHECK bool reply_take_probe(const struct reply *reply, const PGconn *connection, struct binding *binding,
                                 struct probe *probe, struct refusal *refusal);
