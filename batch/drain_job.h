/* Joins the drain's decisions (core/drain.h) to its transactions (store/round_store.h), in both `siding
 * drain` and `siding run`. The job owns those two, and runs on the route's thread. */
#pragma once

#include "core/drain.h"
#include "store/round_store.h"

struct drain_job {
    struct flow_control *flow;
    struct drain *drain;
    struct round_store *store;
};

/* With a `request` it drains once, and with NULL continuously. Borrows its arguments; free the link first. */
struct drain_job *drain_job_new(struct link *link, int32_t route_id, struct flow_control *flow,
                                const struct plan_request *request);
void drain_job_free(struct drain_job *job);

/* Call after every event of the loop. Returns when to call again at the latest. */
int64_t drain_job_tick(struct drain_job *job);
