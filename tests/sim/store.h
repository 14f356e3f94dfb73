/* Models a process's way to the database. It sends a call again until it has an answer. An attempt that seems
 * lost may have committed, or may yet commit, even after its successors. */
#pragma once

#include "database.h"

enum link_name {
    LINK_STEPS,
    LINK_ROUNDS, /* and reports */
    LINK_COUNT
};

/* One connection, with its witness. */
struct connection {
    int failover_count;  /* when it was last verified */
    int64_t last_commit; /* the last counted one that was answered, or 0 */
};

struct store {
    struct connection links[LINK_COUNT];
    int64_t witness;            /* the token for both, which changes with each rewind that it notices */
    int64_t silent_until_ms;    /* after a rewind */
    int stepped_failover_count; /* when the last step was answered */
    bool has_incident;          /* to record before the next step */
    enum incident_kind incident;
    struct job job;
    bool reporting;
    int64_t step_took_ms; /* the last one */
    int64_t round_took_ms;
};

void store_init(struct world *world, struct store *store);
void store_step(struct world *world, struct process *process, const struct step *step);
void store_round(struct world *world, struct process *process, const struct round *round);
void store_plan(struct world *world, struct process *process, int64_t token);
/* Reports, and measures the table if there are limits. It is not sent again. */
void store_report(struct world *world, struct process *process);
void store_incident(struct process *process, enum incident_kind kind);
/* The process exits in good order. */
void store_leave(struct world *world, const struct process *process);
/* Whether it has verified the database, and may use it. */
bool store_is_connected(const struct world *world, const struct process *process);
/* When the calls that an outage or a slow spell delays must be through. */
int64_t store_well_at_ms(const struct world *world);

/* store_copy.c: the arguments of a call, which must outlast the core's step or round. */
struct step_call store_copy_step(struct world *world, const struct process *process, struct step step);
struct round_call store_copy_round(struct world *world, const struct process *process, struct round round);
