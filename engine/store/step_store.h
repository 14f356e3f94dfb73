/* Carries out the sequencer's steps by calling siding._step, which sql/2_engine/step.sql explains. The
 * subscriber owns the store, and uses it only on its route's event loop, for one step at a time. */
#pragma once

#include "core/step.h"
#include "store/link.h"

struct step_store;

/* `next_due_ms` says when the first group that the step created is due, or is -1. */
typedef void step_done_fn(void *context, const struct step_result *result, int64_t next_due_ms);

/* Free the link first. */
struct step_store *step_store_new(struct link *link, int32_t route_id, step_done_fn *done, void *context);
void step_store_free(struct step_store *store);

/* Borrows the step until `done` fires, which is once it has committed, however long that takes. */
void step_store_run(struct step_store *store, const struct step *step);
