/* Builds a step from whatever has piled up, and applies its answer.
 *
 * What a step parks counts as settled from the moment it is built: either the step applies, or the stream has
 * been lost and all that we knew of it is dropped. */
#include "core/sequencer_parts.h"

size_t step_include_stream(struct step *step, struct stream *stream)
{
    if (stream->in_step != step->number) {
        stream->in_step = step->number;
        stream->step_index = step->streams.count;
        *ARRAY_PUSH(step->streams) =
            (struct step_stream){.name = stream->name, .stream = stream, .commit_offset = -1};
    }
    return stream->step_index;
}

static bool needs_step(const struct sequencer *sequencer, const struct stream *stream)
{
    bool due = stream->due_ms <= sequencer->flow->now_ms;
    if (stream->phase == PHASE_OFFERED)
        return due && stream_may_acquire(sequencer, stream);
    return due || stream->dirty || (stream->phase == PHASE_CLOSING && stream->sending == 0);
}

static void gather_streams(struct sequencer *sequencer)
{
    struct step *step = &sequencer->step;
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        if (needs_step(sequencer, stream))
            step_include_stream(step, stream);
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

/* An acquire is not binding, or a process that stands by would write with each try. The stream's next step is
 * binding, and comes before any of its messages is sent. Its last step is binding too. */
static void decide_binding(struct step *step)
{
    step->is_binding = step->parks.count > 0 || step->doubts.count > 0;
    for (size_t i = 0; i < step->streams.count; i++) {
        struct step_stream *entry = &step->streams.items[i];
        if (entry->intent != STEP_ACQUIRE) {
            step->is_binding |= entry->intent == STEP_RELEASE || !entry->stream->is_vouched_for;
            entry->stream->is_vouched_for = true;
        }
    }
}

/* The database may have lost steps. A quiet stream would keep an older checkpoint, and its next owner would
 * send settled messages again. */
static void write_all_again(struct sequencer *sequencer)
{
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        if (stream->has_run) {
            stream->dirty = stream->queue.has_changed = true;
            sequencer->has_cleared = true;
        }
    }
}

const struct step *sequencer_next_step(struct sequencer *sequencer)
{
    parks_find_spread(sequencer);
    if (sequencer->step_open)
        return NULL;
    struct step *step = &sequencer->step;
    step->number++;
    step->fence_ms = flow_fence_ms(sequencer->flow);
    step->doubt_ms = sequencer->policy->retry.doubt_wait_ms;
    step->blocks_spread = sequencer_blocks_spread(sequencer);
    spill_if_due(sequencer);
    look_ups_doubt_failures(sequencer);
    int64_t arrival_limit = parks_gather(sequencer);
    look_ups_doubt_loans(sequencer);
    gather_streams(sequencer);
    gather_loans(sequencer);
    look_ups_gather(sequencer, arrival_limit);
    sequencer->step_open = step->streams.count > 0 || step->loans.count > 0 || step->look_ups.count > 0;
    if (!sequencer->step_open) {
        step->number--;
        return NULL;
    }
    look_ups_list_cleared(sequencer);
    decide_binding(step);
    return step;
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
        sequencer->buffered_count--;
        sequencer->buffered_bytes -= buffered_size(step->parks.items[i].message);
        free(step->parks.items[i].message);
        failure_free(step->parks.items[i].failure);
    }
    for (size_t i = 0; i < step->loans.count; i++)
        failure_free(step->loans.items[i].failure);
    step->streams.count = step->parks.count = step->loans.count = step->look_ups.count = 0;
    step->look_up_keys.count = step->cleared.count = step->doubts.count = 0;
    sequencer->step_open = false;
}

void sequencer_step_done(struct sequencer *sequencer, const struct step_result *result)
{
    struct step *step = &sequencer->step;
    REQUIRE(sequencer->step_open);
    flow_set_suspension(sequencer->flow, result->suspension, result->sent_ms);
    if (result->follows_break)
        write_all_again(sequencer);
    for (size_t i = 0; i < step->streams.count; i++)
        stream_apply(sequencer, &step->streams.items[i], &result->streams[i], result->sent_ms);
    for (size_t i = 0; i < step->parks.count; i++) {
        const struct message *message = step->parks.items[i].message;
        flow_count_parked(sequencer->flow, message_row_count(message), (int64_t)message_stored_size(message));
    }
    look_ups_apply(sequencer, result);
    sequencer->round_trip_ms = sequencer->flow->now_ms - result->sent_ms;
    step_clear(sequencer);
}
