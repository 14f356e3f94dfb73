/* Keeps the lanes, and takes each one's first message, its head, through look-up, sending and outcome.
 *
 * A head is sent only after a step that was built after the previous message settled. That step also stores
 * the checkpoint, so a successor never sends an earlier message again (the promise "No rewind"). */
#include "core/sequencer_parts.h"

struct lane *lane_find(const struct sequencer *sequencer, const struct digest *group_hash)
{
    struct table_entry *entry = table_find(&sequencer->lane_table, group_hash);
    return entry == NULL ? NULL : CONTAINER_OF(entry, struct lane, entry);
}

static struct lane *lane_new(struct sequencer *sequencer, const struct digest *group_hash)
{
    struct lane *lane = NEW(struct lane);
    lane->entry.key = *group_hash;
    lane->created_ms = sequencer->flow->now_ms;
    lane->cleared_until_ms = INT64_MIN;
    list_init(&lane->items);
    list_init(&lane->queue_link);
    list_append(&sequencer->lanes, &lane->all_link);
    table_insert(&sequencer->lane_table, &lane->entry);
    return lane;
}

struct item *lane_head(const struct lane *lane)
{
    return LIST_HEAD_OF(&lane->items, struct item, lane_link);
}

/* In trouble, what goes to the table is counted against the breaker's search. */
static void count_search(struct sequencer *sequencer, const struct lane *lane, size_t count, size_t bytes)
{
    struct flow_control *flow = sequencer->flow;
    if (flow_is_troubled(flow))
        breaker_count_search(&flow->breaker, (int64_t)count, (int64_t)bytes,
                             flow_standing(flow, &lane->entry.key) == STANDING_FAILED);
}

static struct list *queue_for(struct sequencer *sequencer, struct lane *lane)
{
    if (lane->count == 0)
        return NULL;
    if (lane->sending != NULL)
        return lane->lend || lane->lent ? &sequencer->diverted : NULL;
    if (sequencer->policy->table_only || lane_head(lane)->message->refusal != NULL ||
        spill_applies_to_all(sequencer))
        lane->diverted = true;
    return lane->diverted ? &sequencer->diverted : &sequencer->wanting;
}

static void requeue(struct sequencer *sequencer, struct lane *lane)
{
    struct list *queue = queue_for(sequencer, lane);
    if (queue != lane->queue) {
        list_remove(&lane->queue_link);
        /* In a search, the newest arrivals go first, as triage.c explains. */
        if (queue == &sequencer->wanting && flow_is_searching(sequencer->flow) &&
            lane_head(lane)->failure == NULL)
            list_prepend(queue, &lane->queue_link);
        else if (queue != NULL)
            list_append(queue, &lane->queue_link);
        lane->queue = queue;
    }
}

void lane_add(struct sequencer *sequencer, struct item *item)
{
    const struct flow_control *flow = sequencer->flow;
    struct lane *lane = lane_find(sequencer, &item->message->group_hash);
    if (lane == NULL) {
        lane = lane_new(sequencer, &item->message->group_hash);
        /* A group that has failed is parked, and is of no use as a probe. */
        lane->diverted = flow->breaker.open && flow_standing(flow, &lane->entry.key) == STANDING_FAILED;
    }
    item->lane = lane;
    list_append(&lane->items, &item->lane_link);
    lane->count++;
    lane->bytes += buffered_size(item->message);
    requeue(sequencer, lane);
    if (lane->diverted)
        count_search(sequencer, lane, 1, buffered_size(item->message));
}

void lane_remove(struct item *item)
{
    struct lane *lane = item->lane;
    /* A look-up clears one message. The next head needs a look-up of its own. */
    if (item == lane_head(lane)) {
        lane->asked_in_step = 0;
        lane->cleared_until_ms = INT64_MIN;
    }
    list_remove(&item->lane_link);
    lane->count--;
    lane->bytes -= buffered_size(item->message);
    item->lane = NULL;
}

void lane_update(struct sequencer *sequencer, struct lane *lane)
{
    requeue(sequencer, lane);
    if (lane->count == 0 && lane->sending == NULL) {
        table_remove(&sequencer->lane_table, &lane->entry);
        list_remove(&lane->all_link);
        free(lane);
    }
}

void lane_divert(struct sequencer *sequencer, struct lane *lane)
{
    if (!lane->diverted)
        count_search(sequencer, lane, lane->count, lane->bytes);
    lane->diverted = true;
    lane_update(sequencer, lane);
}

void item_free(struct sequencer *sequencer, struct item *item)
{
    if (item->message != NULL) {
        sequencer->buffered_count--;
        sequencer->buffered_bytes -= buffered_size(item->message);
        free(item->message);
    }
    failure_free(item->failure);
    free(item);
}

bool sequencer_next_send(struct sequencer *sequencer, struct send *send)
{
    struct lane *lane = triage_next(sequencer);
    if (lane == NULL)
        return false;
    struct item *head = lane_head(lane);
    lane->sending = head;
    lane->sending_since_ms = sequencer->flow->now_ms;
    /* A look-up that is under way carries no checkpoint of this message, so it must not clear the next. */
    lane->asked_in_step = 0;
    lane->cleared_until_ms = INT64_MIN;
    head->stream->sending++;
    lane_update(sequencer, lane);

    *send = (struct send){.message = head->message, .lane = lane};
    if (head->failure != NULL)
        send->before = head->failure->tally;
    return true;
}

static bool may_try_at_once(const struct sequencer *sequencer, const struct item *item,
                            const struct outcome *outcome)
{
    return !failure_is_final(item->failure) && outcome->retry_after_ms == 0 && item->failure->doubt_ms == 0 &&
           outcome->class != OUTCOME_THROTTLED && !sequencer->flow->breaker.open &&
           item->failure->tally.tries <= sequencer->policy->retry.immediate &&
           item->stream->phase == PHASE_RUNNING;
}

const struct failure *sequencer_sent(struct sequencer *sequencer, const struct send *send,
                                     const struct outcome *outcome)
{
    struct lane *lane = send->lane;
    struct item *item = lane->sending;
    struct failure *failure = NULL;
    if (outcome->class != OUTCOME_SUCCESS)
        failure = failure_new(sequencer->policy, item->message, outcome, send->before, false);
    failure_free(item->failure);
    item->failure = NULL;

    if (item->stream == NULL) {
        /* The message is a loan, or else its stream was lost, and the table ignores this outcome. */
        *ARRAY_PUSH(sequencer->ended_loans) = (struct step_loan){item->message->identity, failure};
        item_free(sequencer, item);
    } else if (failure == NULL) {
        item->stream->sending--;
        lane_remove(item);
        stream_settle(sequencer, item);
        item_free(sequencer, item);
    } else {
        item->stream->sending--;
        item->failure = failure;
        lane->diverted |= !may_try_at_once(sequencer, item, outcome);
    }
    lane->sending = NULL;
    lane->lend = lane->lent = false;
    lane_update(sequencer, lane);
    return failure;
}
