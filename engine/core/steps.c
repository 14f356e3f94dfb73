/* Builds a step from whatever has piled up, and applies its answer.
 *
 * What a step parks counts as settled from the moment it is built: either the step applies, or the stream has
 * been lost and all that we knew of it is dropped. */
#include "core/sequencer_parts.h"

#include "base/numbers.h"

enum {
    STEP_PARK_BYTES_MAX = 2 * 1024 * 1024, /* passed by one message at most */
    STEP_PARK_MESSAGES_MAX = 2000,
    /* Lanes further back than this, beyond the slots, are not looked up yet: the answer would go stale. */
    LOOK_AHEAD_LANES = 448,
    LOOK_AGAIN_MS = 250, /* before a clearance ends */
};

static size_t include_stream(struct step *step, struct stream *stream)
{
    if (stream->in_step != step->number) {
        stream->in_step = step->number;
        stream->step_index = step->streams.count;
        *ARRAY_PUSH(step->streams) =
            (struct step_stream){.name = stream->name, .stream = stream, .commit_offset = -1};
    }
    return stream->step_index;
}

static void park_head(struct sequencer *sequencer, struct lane *lane)
{
    struct item *item = lane_head(lane);
    struct step_park *park = ARRAY_PUSH(sequencer->step.parks);
    *park = (struct step_park){
        .message = item->message,
        .stream = include_stream(&sequencer->step, item->stream),
        .lent = item == lane->sending,
    };
    item->stream->dropped += item->message->unwanted_count;
    if (park->lent)
        item->stream->sending--;
    lane_remove(item);
    stream_settle(sequencer, item);

    if (park->lent) {
        /* The open request keeps the original. */
        lane->lent = true;
        park->message = message_new(item->message);
        sequencer->held_count++;
        sequencer->held_bytes += held_size(park->message);
        return;
    }
    park->failure =
        item->message->refusal != NULL ? failure_new_refusal(item->message->refusal) : item->failure;
    item->message = NULL;
    item->failure = NULL;
    item_free(sequencer, item);
}

static void gather_parks(struct sequencer *sequencer)
{
    size_t bytes = 0;
    int64_t count = 0;
    LIST_EACH (lane, &sequencer->diverted, struct lane, queue_link) {
        bool full = false;
        while (lane->count > 0 && !full) {
            bytes += message_size(lane_head(lane)->message);
            count += message_row_count(lane_head(lane)->message);
            park_head(sequencer, lane);
            full = bytes >= STEP_PARK_BYTES_MAX || count >= STEP_PARK_MESSAGES_MAX;
        }
        /* What is left of a long lane goes to the back, so that a lane that has just failed need not wait for
         * it. */
        list_remove(&lane->queue_link);
        lane->queue = NULL;
        lane_update(sequencer, lane);
        if (full)
            break;
    }
}

static void gather_look_ups(struct sequencer *sequencer)
{
    sequencer->next_look_up_ms = NEVER_MS;
    if (sequencer->gate->closure != CLOSURE_NONE)
        return;
    int64_t room = sequencer->policy->concurrency + LOOK_AHEAD_LANES;
    LIST_EACH (lane, &sequencer->wanting, struct lane, queue_link) {
        if (room-- == 0)
            break;
        if (lane->cleared_until_ms > sequencer->gate->now_ms + LOOK_AGAIN_MS) {
            sequencer->next_look_up_ms =
                min_i64(sequencer->next_look_up_ms, lane->cleared_until_ms - LOOK_AGAIN_MS);
            continue;
        }
        lane->asked_in_step = sequencer->step.number;
        *ARRAY_PUSH(sequencer->step.look_ups) = lane->entry.key;
    }
}

static bool needs_step(const struct sequencer *sequencer, const struct stream *stream)
{
    bool due = stream->due_ms <= sequencer->gate->now_ms;
    if (stream->phase == PHASE_OFFERED)
        return due && stream_may_acquire(sequencer, stream);
    return due || stream->dirty || (stream->phase == PHASE_CLOSING && stream->sending == 0);
}

static void gather_streams(struct sequencer *sequencer)
{
    struct step *step = &sequencer->step;
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        if (needs_step(sequencer, stream))
            include_stream(step, stream);
    }
    for (size_t i = 0; i < step->streams.count; i++)
        stream_write(sequencer, step->streams.items[i].stream, &step->streams.items[i]);
}

static void gather_loans(struct sequencer *sequencer)
{
    for (size_t i = 0; i < sequencer->ended_loans.count; i++)
        *ARRAY_PUSH(sequencer->step.loans) = sequencer->ended_loans.items[i];
    sequencer->ended_loans.count = 0;
}

const struct step *sequencer_next_step(struct sequencer *sequencer)
{
    if (sequencer->step_open)
        return NULL;
    struct step *step = &sequencer->step;
    step->number++;
    step->hold_ms = gate_hold_ms(sequencer->gate);
    spill_if_due(sequencer);
    gather_parks(sequencer);
    gather_streams(sequencer);
    gather_loans(sequencer);
    gather_look_ups(sequencer);
    sequencer->step_open = step->streams.count > 0 || step->loans.count > 0 || step->look_ups.count > 0;
    if (!sequencer->step_open)
        step->number--;
    return sequencer->step_open ? step : NULL;
}

void step_clear(struct sequencer *sequencer)
{
    struct step *step = &sequencer->step;
    for (size_t i = 0; i < step->streams.count; i++) {
        buffer_deinit(&step->streams.items[i].checkpoint);
        buffer_deinit(&step->streams.items[i].receipts);
        free(step->streams.items[i].acks.items);
    }
    for (size_t i = 0; i < step->parks.count; i++) {
        sequencer->held_count--;
        sequencer->held_bytes -= held_size(step->parks.items[i].message);
        free(step->parks.items[i].message);
        failure_free(step->parks.items[i].failure);
    }
    for (size_t i = 0; i < step->loans.count; i++)
        failure_free(step->loans.items[i].failure);
    step->streams.count = step->parks.count = step->loans.count = step->look_ups.count = 0;
    sequencer->step_open = false;
}

static void apply_look_ups(struct sequencer *sequencer, const struct step_result *result)
{
    const struct step *step = &sequencer->step;
    int64_t round_trip_ms = sequencer->gate->now_ms - result->sent_ms;
    int64_t cleared_until_ms = result->sent_ms + gate_clearance_ms(round_trip_ms, sequencer->round_trip_ms);
    for (size_t i = 0; i < step->look_ups.count; i++) {
        struct lane *lane = lane_find(sequencer, &step->look_ups.items[i]);
        if (lane == NULL || lane->asked_in_step != step->number)
            continue;
        if (result->parked[i])
            lane_divert(sequencer, lane);
        else if (result->closure == CLOSURE_NONE)
            lane->cleared_until_ms = cleared_until_ms;
    }
}

void sequencer_step_done(struct sequencer *sequencer, const struct step_result *result)
{
    struct step *step = &sequencer->step;
    REQUIRE(sequencer->step_open);
    gate_set_closure(sequencer->gate, result->closure, result->sent_ms);
    for (size_t i = 0; i < step->streams.count; i++)
        stream_apply(sequencer, &step->streams.items[i], &result->streams[i], result->sent_ms);
    for (size_t i = 0; i < step->parks.count; i++) {
        const struct message *message = step->parks.items[i].message;
        gate_count_parked(sequencer->gate, message_row_count(message), (int64_t)message_stored_size(message));
    }
    apply_look_ups(sequencer, result);
    sequencer->round_trip_ms = sequencer->gate->now_ms - result->sent_ms;
    step_clear(sequencer);
}
