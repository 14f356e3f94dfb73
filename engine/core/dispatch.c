#include "core/dispatch.h"

static bool next_live(struct dispatcher *dispatcher, struct send *send)
{
    return dispatcher->sequencer != NULL && sequencer_next_send(dispatcher->sequencer, send);
}

bool dispatch_next(struct dispatcher *dispatcher, struct send *send)
{
    struct gate *gate = dispatcher->gate;
    if (!gate_has_slot(gate))
        return false;
    bool found = dispatcher->drain_went_last
                     ? next_live(dispatcher, send) || drain_next_send(dispatcher->drain, send)
                     : drain_next_send(dispatcher->drain, send) || next_live(dispatcher, send);
    if (!found)
        return false;
    dispatcher->drain_went_last = send->claim != NULL;
    gate_send_started(gate, send);
    return true;
}

const struct failure *dispatch_done(struct dispatcher *dispatcher, const struct send *send,
                                    const struct outcome *outcome)
{
    gate_send_ended(dispatcher->gate, send, outcome);
    if (send->claim != NULL)
        return drain_sent(dispatcher->drain, send, outcome);
    return sequencer_sent(dispatcher->sequencer, send, outcome);
}
