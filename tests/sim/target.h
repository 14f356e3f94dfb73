/* The target, and a request's way to it and back. */
#pragma once

#include "agenda.h"
#include "core/send.h"

struct target {
    int outage; /* counts them */
    int64_t away_until_ms;
    bool hangs; /* in this outage, rather than refusing at once */
};

void target_send(struct world *world, struct process *process, const struct send *send);
void target_go_away(struct world *world, int64_t span_ms);
