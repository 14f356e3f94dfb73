/* Does a route's periodic work: reporting its state to the views, counting the table against `limits`, expiry
 * and retention. The route's worker owns it and calls it on the route's thread. One chore runs at a time. */
#pragma once

#include "core/sequencer.h"
#include "meter/meter.h"
#include "store/link.h"

struct chores;

/* A `resident` process is `siding run`. Any other neither counts nor expires.
 * Borrows its arguments; free the link first. */
struct chores *chores_new(struct link *link, const struct route_settings *route, int32_t route_id,
                          struct flow_control *flow, bool resident, const struct log *log);
void chores_free(struct chores *chores);

/* If the route's `order` has a timeout or a window, the chores from now on tell the database how far its
 * source has been read. `sequencer` is NULL on a route without a broker. Borrows both. */
void chores_report_reading(struct chores *chores, const struct route_settings *route,
                           const struct sequencer *sequencer);

/* These note something for the next report. The first two take the error, which may be NULL. */
void chores_note_source_error(struct chores *chores, char *error);
void chores_note_target_error(struct chores *chores, char *error);
void chores_note_sent(struct chores *chores, int64_t delivered, int64_t failed, int64_t no_rows); /* so far */
/* A fault of the database in it makes the route `stopped` in this process. */
void chores_note_health(struct chores *chores, const struct health *health);

/* From now on, the chores keep the row of this `siding drain` in drain_runs up to date. */
void chores_report_run(struct chores *chores, int64_t run_id);

/* Call after every event of the loop. Returns when to call again at the latest. */
int64_t chores_tick(struct chores *chores);

/* Makes one last report, which says that the process is gone. */
void chores_stop(struct chores *chores);
bool chores_have_stopped(const struct chores *chores);
