/* Decides which lanes go to the table although nothing in them has failed. The drain then delivers them. */
#include "core/sequencer_parts.h"

enum {
    SPILL_EVERY_MS = 100,
    SHARE_PATIENCE_MS = 500, /* a burst shorter than this is left to clear by itself */
    IDLE_PATIENCE_MS = 1000, /* how long messages may fill the buffer while slots stand idle */
    LEND_AFTER_MS = 500,     /* a request that is younger is waited for */
    SKIMMING_MS = 500,       /* See `skimming_until_ms` in breaker.h. */
    SHARE_DIVISOR = 4,       /* one lane's share of the buffer, or of the prefetch */
};

bool spill_applies_to_all(const struct sequencer *sequencer)
{
    const struct flow_control *flow = sequencer->flow;
    /* A log can wait in memory. A queue's channel is closed once all its messages are acknowledged. */
    return sequencer->traits.kind == STREAM_QUEUE &&
           (flow->suspension != SUSPENSION_NONE ||
            (flow->breaker.open && breaker_search_left(&flow->breaker) == 0));
}

/* Never parks followers past a head that is in flight: it waits for the outcome, or parks the head too. */
static void spill(struct sequencer *sequencer, struct lane *lane)
{
    if (lane->sending != NULL && lane->sending == lane_head(lane))
        lane->lend = sequencer->flow->now_ms - lane->sending_since_ms >= LEND_AFTER_MS;
    lane_divert(sequencer, lane);
}

/* Whether the lane takes room that other groups' messages are waiting for. */
static bool crowds_others(const struct sequencer *sequencer, const struct lane *lane)
{
    if (lane->count == 0)
        return false;
    const struct item *head = lane_head(lane);
    size_t budget = lane_budget_bytes(sequencer);
    size_t prefetch = (size_t)sequencer->traits.prefetch;
    /* Parking a lone message frees its place in the prefetch, but no memory while its request is open. */
    bool buffer_full = lane->count > 1 && sequencer->buffered_bytes >= budget - budget / 8;
    bool prefetch_full =
        sequencer->traits.kind == STREAM_QUEUE && head->stream->count >= prefetch - prefetch / 8;
    if (!buffer_full && !prefetch_full)
        return false;

    int64_t now_ms = sequencer->flow->now_ms;
    bool over_share = (buffer_full && lane->bytes > budget / SHARE_DIVISOR) ||
                      (prefetch_full && lane->count > 1 && lane->count > prefetch / SHARE_DIVISOR);
    bool slots_idle = sequencer->lane_table.count < (size_t)sequencer->policy->concurrency &&
                      flow_has_slot(sequencer->flow);
    return (over_share && now_ms - lane->created_ms >= SHARE_PATIENCE_MS) ||
           (slots_idle && now_ms - head->arrived_ms >= IDLE_PATIENCE_MS);
}

/* The oldest messages spill when a checkpoint lists too many, or a queue must have its acks. */
static void spill_oldest(struct sequencer *sequencer, struct stream *stream)
{
    size_t excess = stream->listed > CHECKPOINT_LISTED_MAX ? stream->listed - CHECKPOINT_LISTED_MAX : 0;
    LIST_EACH (item, &stream->items, struct item, stream_link) {
        bool overdue = sequencer->traits.kind == STREAM_QUEUE &&
                       sequencer->flow->now_ms - item->arrived_ms >= sequencer->traits.ack_within_ms;
        if (excess == 0 && !overdue)
            break;
        excess -= excess > 0;
        if (item->lane != NULL)
            spill(sequencer, item->lane);
    }
}

static bool is_nearly_full(const struct sequencer *sequencer)
{
    size_t budget = lane_budget_bytes(sequencer);
    size_t prefetch = (size_t)sequencer->traits.prefetch;
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        if (sequencer->traits.kind == STREAM_QUEUE && stream->count >= prefetch - prefetch / 8)
            return true;
    }
    return sequencer->buffered_bytes >= budget - budget / 8 ||
           sequencer->buffered_count >= sequencer_window(sequencer);
}

/* In a search, the buffered lanes may all be ones that would fail. Those at the back of the queue make room
 * for the messages behind them, for as long as its budget allows. */
static void spill_for_search(struct sequencer *sequencer)
{
    struct flow_control *flow = sequencer->flow;
    size_t wanted = is_nearly_full(sequencer) ? sequencer->buffered_count - sequencer->buffered_count / 4 : 0;
    struct list *link = sequencer->wanting.previous;
    while (wanted > 0 && link != &sequencer->wanting && flow_search_left(flow) > 0) {
        struct lane *lane = CONTAINER_OF(link, struct lane, queue_link);
        link = link->previous;
        if (flow_standing(flow, &lane->entry.key) == STANDING_ACCEPTED && flow_is_troubled(flow) &&
            !flow->breaker.open)
            continue;
        wanted -= lane->count < wanted ? lane->count : wanted;
        flow->scope.searched_messages += (int64_t)lane->count;
        lane_divert(sequencer, lane);
        if (flow->breaker.open)
            flow->breaker.skimming_until_ms = flow->now_ms + SKIMMING_MS;
    }
}

void spill_if_due(struct sequencer *sequencer)
{
    const struct flow_control *flow = sequencer->flow;
    if (flow->now_ms < sequencer->next_spill_ms)
        return;
    sequencer->next_spill_ms = flow->now_ms + SPILL_EVERY_MS;

    /* Room is only worth making if more is coming in, from other groups. */
    bool wants_room = flow_admits(flow) && !sequencer->policy->one_group;
    if (flow_is_searching(flow)) {
        triage_sort(sequencer);
        /* What has been diverted already is about to make room. */
        if (wants_room && list_is_empty(&sequencer->diverted))
            spill_for_search(sequencer);
    }
    LIST_EACH (lane, &sequencer->lanes, struct lane, all_link) {
        if (spill_applies_to_all(sequencer))
            lane_divert(sequencer, lane);
        else if (wants_room && crowds_others(sequencer, lane))
            spill(sequencer, lane);
    }
    LIST_EACH (stream, &sequencer->streams, struct stream, link)
        spill_oldest(sequencer, stream);
}
