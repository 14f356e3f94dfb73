/* Hands the free slots to the sequencer and the drain in turn, and each outcome back to its owner. */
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
/* Ends the loan of the message. Returns what a failure means, until the next call into the core, or NULL. */
const struct failure *dispatch_done(struct dispatcher *dispatcher, const struct send *send,
                                    const struct outcome *outcome);
