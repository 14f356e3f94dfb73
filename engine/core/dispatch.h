/* Hands the free slots to the sequencer and the drain in turn, and gives each outcome to the one that sent
 * the message. The dispatcher borrows all three of its parts, and runs on the route's thread. */
#pragma once

#include "core/drain.h"
#include "core/sequencer.h"

struct dispatcher {
    struct flow_control *flow;
    struct sequencer *sequencer; /* NULL in `siding drain` */
    struct drain *drain;
    bool drain_went_last;
};

/* The caller must start the request at once, and pass its outcome to dispatch_done. */
bool dispatch_next(struct dispatcher *dispatcher, struct send *send);
/* Gives the borrowed message back. Returns the failure, which is valid until the next call into the core, or
 * NULL after a success. */
const struct failure *dispatch_done(struct dispatcher *dispatcher, const struct send *send,
                                    const struct outcome *outcome);
