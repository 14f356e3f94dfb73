/* Runs the batch job, `siding drain`, once over one route. It works on the caller's thread and event loop,
 * and borrows all its arguments. */
#pragma once

#include "base/error.h"
#include "batch/drain_job.h"

struct drain_run {
    int64_t id; /* in drain_runs */
    struct plan_request request;
    int64_t deadline_ms;     /* nothing is started after it; NEVER_MS for none */
    const bool *interrupted; /* set by a callback of the loop: stop now */
    bool shows_progress;     /* as one line on standard error, written over and over */
};

enum drain_ending {
    DRAIN_FINISHED,
    DRAIN_OUT_OF_TIME,
    DRAIN_INTERRUPTED,
    DRAIN_PAUSED,
    DRAIN_MAINTENANCE
};

struct drain_summary {
    enum drain_ending ending;
    int64_t through_id; /* the last message that was parked at its start; INT64_MAX if it never began */
    int64_t delivered;
    int64_t failed;
};

/* Fails only if the database stays away. What was delivered and not recorded is then sent again by the next
 * run. */
MUST_CHECK bool drain_run(struct event_base *base, const struct settings *settings,
                          const struct route_settings *route, int32_t route_id, const struct drain_run *run,
                          struct drain_summary *summary, struct error *error);
