/* Models the target, and a request's way to it and back. */
#pragma once

#include "core/send.h"
#include "event.h"

struct target {
    int outage; /* counts them */
    int64_t away_until_ms;
    bool hangs;   /* in this outage, rather than refusing at once */
    bool refuses; /* connections, in this outage */

    /* While it throttles, it takes one request in each interval. */
    int64_t throttles_until_ms;
    int64_t interval_ms;
    int64_t next_taken_ms;
    int64_t retry_after_ms;
};

void target_send(struct world *world, struct process *process, const struct send *send);
void target_go_away(struct world *world, int64_t span_ms);
void target_throttle(struct world *world, int64_t span_ms);
bool target_fails_group(const struct world *world, int group);
