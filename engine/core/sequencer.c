#include "core/sequencer_parts.h"

#include "base/numbers.h"

/* The window is large enough to keep every slot busy, and small enough that checkpoints stay small. */
enum {
    WINDOW_MESSAGES_MIN = 2048,
    WINDOW_MESSAGES_PER_SLOT = 8
};

/* How many messages may be parked untried while the breaker searches for a group that the target accepts. A
 * log also looks ahead in memory, which a queue can do only as far as its prefetch. */
enum {
    SEARCH_MESSAGES_MIN = 2000,
    SEARCH_PREFETCHES = 5,
    SEARCH_MESSAGES_TABLE_ONLY = 6000
};

struct sequencer *sequencer_new(struct flow_control *flow, struct stream_traits traits)
{
    struct sequencer *sequencer = NEW(struct sequencer);
    sequencer->flow = flow;
    sequencer->policy = flow->policy;
    sequencer->traits = traits;
    flow->breaker.memory.search_messages =
        flow->policy->table_only ? SEARCH_MESSAGES_TABLE_ONLY
                                 : max_i64(SEARCH_MESSAGES_MIN, (int64_t)traits.prefetch * SEARCH_PREFETCHES);
    list_init(&sequencer->streams);
    list_init(&sequencer->lanes);
    list_init(&sequencer->wanting);
    list_init(&sequencer->diverted);
    return sequencer;
}

void sequencer_free(struct sequencer *sequencer)
{
    if (sequencer == NULL)
        return;
    step_clear(sequencer);
    LIST_EACH (stream, &sequencer->streams, struct stream, link)
        stream_free(sequencer, stream);
    LIST_EACH (lane, &sequencer->lanes, struct lane, all_link) {
        item_free(sequencer, lane->sending);
        free(lane);
    }
    for (struct stream_command command; sequencer_next_command(sequencer, &command);) {
        free(command.acks.items);
        free(command.reason);
    }
    for (size_t i = 0; i < sequencer->ended_loans.count; i++)
        failure_free(sequencer->ended_loans.items[i].failure);
    free(sequencer->ended_loans.items);
    free(sequencer->commands.items);
    free(sequencer->step.streams.items);
    free(sequencer->step.parks.items);
    free(sequencer->step.loans.items);
    free(sequencer->step.look_ups.items);
    free(sequencer->step.look_up_keys.items);
    free(sequencer->step.cleared.items);
    free(sequencer->step.doubts.items);
    table_deinit(&sequencer->lane_table);
    free(sequencer);
}

size_t sequencer_window(const struct sequencer *sequencer)
{
    const struct policy *policy = sequencer->policy;
    int64_t window = max_i64(WINDOW_MESSAGES_MIN, (int64_t)policy->concurrency * WINDOW_MESSAGES_PER_SLOT);
    /* Parking costs more for a group than for a message, so lanes that all go to the table may grow. In
     * a search, the groups that the target accepts may be far ahead. */
    if (policy->table_only || flow_is_searching(sequencer->flow))
        window = max_i64(window, CHECKPOINT_LISTED_MAX);
    return (size_t)window;
}

bool sequencer_wants_delivery(const struct sequencer *sequencer)
{
    bool is_queue = sequencer->traits.kind == STREAM_QUEUE;
    bool has_room = sequencer->buffered_bytes < lane_budget_bytes(sequencer);
    /* A queue is read even while intake is closed: what the broker has already sent must be settled. */
    if (is_queue && (sequencer->stopping || !flow_admits(sequencer->flow)))
        return has_room;
    if (sequencer->stopping)
        return true;
    const struct policy *policy = sequencer->policy;
    if (!flow_admits(sequencer->flow) || !has_room ||
        (!is_queue && flow_is_full(sequencer->flow, (int64_t)sequencer->buffered_count,
                                   (int64_t)sequencer->buffered_bytes)))
        return false;
    /* While too few groups are buffered to fill the slots, it reads on in search of others. */
    bool slots_idle = !policy->one_group && sequencer->lane_table.count <= (size_t)policy->concurrency;
    return sequencer->buffered_count < sequencer_window(sequencer) || slots_idle;
}

bool sequencer_next_command(struct sequencer *sequencer, struct stream_command *command)
{
    if (sequencer->commands_taken == sequencer->commands.count) {
        sequencer->commands_taken = 0;
        sequencer->commands.count = 0;
        return false;
    }
    *command = sequencer->commands.items[sequencer->commands_taken++];
    return true;
}

int64_t sequencer_next_wake_ms(const struct sequencer *sequencer)
{
    if (sequencer->step_open)
        return NEVER_MS;
    int64_t wake_ms = sequencer->next_look_up_ms;
    if (sequencer->buffered_count > 0)
        wake_ms = min_i64(wake_ms, sequencer->next_spill_ms);
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        if (stream->phase != PHASE_OFFERED || stream_may_acquire(sequencer, stream))
            wake_ms = min_i64(wake_ms, stream->due_ms);
    }
    return wake_ms;
}

void sequencer_stop(struct sequencer *sequencer)
{
    sequencer->stopping = true;
    LIST_EACH (stream, &sequencer->streams, struct stream, link)
        stream_stop(sequencer, stream);
}

bool sequencer_has_stopped(const struct sequencer *sequencer)
{
    return sequencer->stopping && !sequencer->step_open && list_is_empty(&sequencer->streams) &&
           list_is_empty(&sequencer->lanes) && sequencer->ended_loans.count == 0;
}

bool sequencer_waits_for_broker(const struct sequencer *sequencer)
{
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        if (stream->phase == PHASE_FINISHING)
            return !sequencer->step_open;
    }
    return false;
}

size_t sequencer_unsettled_count(const struct sequencer *sequencer)
{
    return sequencer->buffered_count;
}
