/* Makes the calls that keep a route's status and limits up to date, and tries each once. The route's chores
 * own the store, and use it on the route's event loop. */
#pragma once

#include "core/sequencer.h"
#include "meter/health.h"
#include "store/link.h"

struct chore_store;

/* For how long open requests have gone without any answer. -1: none is open. */
struct silence {
    int64_t target_ms;
    int64_t source_ms; /* of a pull */
    int64_t source_timeout_ms;
};

struct report {
    const char *state; /* as siding.routes shows it; NULL from `siding drain` and at the end */
    const char *cause; /* of that state, or NULL */
    const struct health *health;
    const struct names *listed; /* the route's topics or queues, or NULL */
    const struct answers *answers;
    const char *target_error; /* the last of their failures */
    struct silence silence;
    int64_t valid_ms;         /* after which the process counts as gone */
    int64_t delivered_ago_ms; /* -1: never */
    const char *error;        /* NULL: none since the last report */
    int64_t delivered;        /* This and the next two count since the last report. */
    int64_t failed;
    int64_t no_rows;     /* SQL statements that touched no row */
    const char *traffic; /* see meter_take_traffic; NULL: no news */
};

struct chore_result {
    bool succeeded;
    int64_t messages;      /* counted, expired or moved from the inbox; or history rows pruned */
    int64_t bytes;         /* counted */
    struct bytes arrivals; /* of a report, as siding._count_arrivals writes them; borrowed for the call */
};

typedef void chore_done_fn(void *context, struct chore_result result);

/* Free the link first. */
struct chore_store *chore_store_new(struct link *link, int32_t route_id, void *context);
void chore_store_free(struct chore_store *store);

/* Only one of these may be under way at a time. */
void chore_store_report(struct chore_store *store, const struct report *report, chore_done_fn *done);
/* Says how far the sequencer's streams have been read. `listed` has the route's topics or queues. On a route
 * without a broker, both are NULL. */
void chore_store_note_reading(struct chore_store *store, const struct names *listed,
                              const struct sequencer *sequencer, chore_done_fn *done);
void chore_store_table_size(struct chore_store *store, chore_done_fn *done);
void chore_store_expire(struct chore_store *store, int64_t age_ms, int32_t messages_max, chore_done_fn *done);
void chore_store_prune(struct chore_store *store, int32_t rows_max, chore_done_fn *done);
void chore_store_update_run(struct chore_store *store, int64_t run_id, int64_t delivered, int64_t failed,
                            chore_done_fn *done);
