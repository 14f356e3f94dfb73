/* A process's way to the database. It sends a call again until it has an answer. An attempt that seems lost
 * may have committed, or may yet commit, even after its successors. */
#pragma once

#include "database.h"

struct store {
    struct job job;
    bool reporting;
    int64_t step_took_ms; /* the last one */
    int64_t round_took_ms;
};

void store_init(struct world *world, struct store *store);
void store_step(struct world *world, struct process *process, const struct step *step);
void store_round(struct world *world, struct process *process, const struct round *round);
void store_plan(struct world *world, struct process *process, int64_t token);
/* Reports, and takes a census if there are limits. It is not sent again. */
void store_report(struct world *world, struct process *process);
/* When the calls that an outage or a slow spell delays must be through. */
int64_t store_well_at_ms(const struct world *world);

/* store_copy.c: the arguments of a call, which must outlast the core's step or round. */
void store_copy_step(struct world *world, const struct process *process, const struct step *step,
                     struct step_call *call);
void store_copy_round(struct world *world, const struct process *process, const struct round *round,
                      struct round_call *call);
