#include "core/dispatch.h"

static bool next_live(struct dispatcher *dispatcher, struct send *send)
{
    return dispatcher->sequencer != NULL && sequencer_next_send(dispatcher->sequencer, send);
}

bool dispatch_next(struct dispatcher *dispatcher, struct send *send)
{
    struct flow_control *flow = dispatcher->flow;
    if (!flow_has_slot(flow) && !flow_has_pass(flow))
        return false;
    bool found = dispatcher->drain_went_last
                     ? next_live(dispatcher, send) || drain_next_send(dispatcher->drain, send)
                     : drain_next_send(dispatcher->drain, send) || next_live(dispatcher, send);
    if (!found)
        return false;
    flow_send_started(flow, send);
    /* Passes take no turn, or they could leave all of the pace's slots to one side. */
    if (!send->has_pass)
        dispatcher->drain_went_last = send->claim != NULL;
    return true;
}

const struct failure *dispatch_done(struct dispatcher *dispatcher, const struct send *send,
                                    const struct outcome *outcome)
{
    flow_send_ended(dispatcher->flow, send, outcome);
    if (send->claim != NULL)
        return drain_sent(dispatcher->drain, send, outcome);
    return sequencer_sent(dispatcher->sequencer, send, outcome);
}
