/* Carries out the drain's rounds by calling siding._round, which sql/2_engine/round.sql explains, and makes
 * the plan of a `siding drain`. Whoever runs the drain owns the store, and uses it only on the route's event
 * loop. */
#pragma once

#include "core/round.h"
#include "store/link.h"

struct round_store;

/* What a `siding drain` was asked to take. */
struct plan_request {
    const char *group_key; /* NULL: every group */
    bool include_blocked;
};

struct plan {
    int64_t started_at; /* on the database's clock, in its own unit */
    int64_t through_id; /* later messages are left for the next run */
    int64_t message_count;
};

typedef void round_done_fn(void *context, const struct round_result *result);
typedef void plan_done_fn(void *context);

/* `request` is borrowed, and NULL for a continuous drain. Free the link first. */
struct round_store *round_store_new(struct link *link, int32_t route_id, const struct plan_request *request,
                                    void *context);
void round_store_free(struct round_store *store);

/* Only one of these calls may be open at a time. `done` fires once the call has committed, however long that
 * takes. */
void round_store_plan(struct round_store *store, int64_t token, int64_t takeover_ms, plan_done_fn *done);
void round_store_run(struct round_store *store, const struct round *round, round_done_fn *done);

/* The first plan that was made, or NULL. */
const struct plan *round_store_first_plan(const struct round_store *store);
