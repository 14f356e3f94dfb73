/* The agenda lists the events that are yet to happen, earliest first, and equal ones in the order of
 * scheduling. */
#pragma once

#include "base/memory.h"

#include <stdbool.h>
#include <stdint.h>

struct world;
struct process;
struct event;

typedef void event_fn(struct world *world, const struct event *event);

struct event {
    int64_t at_ms;
    uint64_t sequence;
    event_fn *fire;
    struct process *process; /* if set, the event waits out a freeze, and is lost in a crash */
    void *subject;
    int64_t value;
};

struct agenda {
    ARRAY_OF(struct event) heap;
    uint64_t sequence;
};

void agenda_add(struct agenda *agenda, struct event event);
struct event agenda_take(struct agenda *agenda);
