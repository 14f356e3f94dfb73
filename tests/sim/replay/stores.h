/* The real side of a replay: the engine's own stores on a real database, behind calls that block. The core's
 * structs go in, and the answers come out as the text of answers.h. An error of the database ends the
 * program.
 *
 * The names of the simulator's types clash with the store's, so no file includes both this side's headers and
 * world.h, apart from this header and answers.h. */
#pragma once

#include "core/round.h"
#include "core/step.h"

#include <libpq-fe.h>

struct stores;

/* What a `siding drain` knows of its plan. It is all zero for the drain of `siding run`. */
struct plan_bounds {
    bool is_planned;
    int64_t started_at_ms;
    int64_t through_id;
    bool include_blocked;
};

PGconn *stores_connect(const char *url);
/* Runs statements. Release the result with PQclear(). */
PGresult *stores_query(PGconn *connection, const char *format, ...) PRINTF_LIKE(2);

/* For one seed. It borrows the connection. */
struct stores *stores_new(PGconn *connection, int32_t route_id);
void stores_free(struct stores *stores);

/* `process` is any number that tells the caller from the other processes. */
void stores_step(struct stores *stores, int64_t process, const struct step *step, struct buffer *answer);
/* The answer includes the marks, which are read at once. */
void stores_round(struct stores *stores, struct plan_bounds bounds, const struct round *round,
                  struct buffer *answer);
/* Reads the marks of that drain once more. Its answer has only the marks. */
void stores_read_marks(struct stores *stores, int64_t token, struct buffer *answer);
/* The id of the group of a mark in the last answer. */
int64_t stores_marked_group(const struct stores *stores, size_t place);
/* Returns the bounds that the job has afterwards. */
struct plan_bounds stores_plan(struct stores *stores, struct plan_bounds bounds, int64_t token,
                               int64_t fence_ms);
void stores_report(struct stores *stores, int64_t witness, bool is_running, int64_t valid_ms,
                   int64_t delivered_ago_ms);
void stores_count_parked(struct stores *stores, int64_t *messages, int64_t *bytes);
