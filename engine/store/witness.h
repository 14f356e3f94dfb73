/* A process remembers its own commits, so that it notices a database that has gone back in time. This is
 * private to the store. sql/2_engine/witnesses.sql has the database's side.
 *
 * Each connection of a route has a witness, which counts the commits that matter both here and in the
 * database. A new connection first verifies all of the process's witnesses for the route. They last as long
 * as the process, so a reload forgets nothing. A witness is used by one thread at a time, and locks what it
 * shares with others. Its commits also go to the state directory, for the next process: see last_commit.h. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "store/wire.h"

struct witness;

/* Borrows its arguments until witness_release. */
struct witness *witness_take(const struct database_settings *database, const struct route_settings *route,
                             int32_t route_id);
void witness_release(struct witness *witness);
int64_t witness_token(struct witness *witness);

/* Remembers when, according to a report, a person last intervened. */
void witness_note_intervention(struct witness *witness, int64_t intervened_ms);

/* Reads the last commits in the state directory, for witness_ask. It blocks, and any thread may call it, even
 * after witness_release. */
void witness_recall(struct witness *witness);
/* Makes the arguments of siding._verify. */
void witness_ask(struct witness *witness, struct params *params);
/* Takes its answer, and logs a rewind. Returns false if the connection may not be used yet. */
MUST_CHECK bool witness_hear(struct witness *witness, const PGresult *answer, const struct log *log,
                             struct error *error);

/* Call it before each attempt at a call, to fill in its attestation. `is_binding` is as in struct call. With
 * `may_be_pooled`, the server may have changed since the connection was verified.
 *
 * It returns false for the length of a lease after a rewind, so that the process has given up all its streams
 * by its own clock before it hears another answer. */
MUST_CHECK bool witness_attest(struct witness *witness, const char *function, bool is_binding,
                               bool may_be_pooled, struct params *params, struct error *error);
/* The call has committed. */
void witness_confirm(struct witness *witness, const struct params *params);
