/* An event is something that is yet to happen in a world. Those of one instant happen in the order in which
 * they were scheduled. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct world;
struct process;
struct event;

typedef void event_fn(struct world *world, const struct event *event);

struct event {
    int64_t at_ms;
    event_fn *fire;          /* NULL: it only wakes its process, since there may be something to read */
    struct process *process; /* if set, the event waits out a freeze, and is lost in a crash */
    void *subject;
    int64_t value;
};
