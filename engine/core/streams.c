/* Takes a stream through its life in this process: it is offered, acquired, read, closed and released. */
#include "core/sequencer_parts.h"

#include "base/numbers.h"

#include <string.h>

enum {
    ACQUIRE_EVERY_MS = 250,
    HALTED_EVERY_MS = 1000,
    RENEWALS_PER_LEASE = 5,
    RENEW_EVERY_MAX_MS = 1000,
    /* How long a stop waits for a queue's broker, once the last request has ended. The source may take 6 s
     * of that to be sure of its last acks. */
    FINISH_WITHIN_MS = 7000
};

static struct stream *find_stream(const struct sequencer *sequencer, uint64_t id)
{
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        if (stream->id == id)
            return stream;
    }
    return NULL;
}

static struct stream_command *add_command(struct sequencer *sequencer, const struct stream *stream,
                                          enum command_kind kind)
{
    struct stream_command *command = ARRAY_PUSH(sequencer->commands);
    *command = (struct stream_command){
        .kind = kind, .stream_id = stream->id, .lease_until_ms = stream->lease_until_ms};
    return command;
}

void sequencer_offer(struct sequencer *sequencer, uint64_t stream_id, const char *name)
{
    if (sequencer->stopping)
        return;
    struct stream *stream = NEW(struct stream);
    stream->id = stream_id;
    stream->name = string_copy(name);
    stream->due_ms = sequencer->flow->now_ms;
    list_init(&stream->items);
    list_append(&sequencer->streams, &stream->link);
}

/* The database knows only the process's token, so it cannot tell two of its leases on one stream apart. A
 * stream that is offered again therefore waits until the earlier offer has closed. */
bool stream_may_acquire(const struct sequencer *sequencer, const struct stream *stream)
{
    LIST_EACH (earlier, &sequencer->streams, struct stream, link) {
        if (earlier == stream)
            break;
        if (strcmp(earlier->name, stream->name) == 0)
            return false;
    }
    return true;
}

void sequencer_started(struct sequencer *sequencer, uint64_t stream_id, struct start start)
{
    struct stream *stream = find_stream(sequencer, stream_id);
    if (stream == NULL || stream->phase != PHASE_STARTING)
        return;
    stream->phase = PHASE_RUNNING;
    stream->has_run = true;
    if (sequencer->traits.kind == STREAM_LOG)
        offsets_start(&stream->offsets, start);
    else
        stream->queue.prefetch = start.offset;
    stream->dirty = true;
}

void sequencer_level(struct sequencer *sequencer, uint64_t stream_id, struct growth growth)
{
    struct stream *stream = find_stream(sequencer, stream_id);
    if (stream == NULL || stream->phase != PHASE_RUNNING)
        return;
    stream->offsets.lineage.growth = growth;
    stream->dirty = true;
}

void sequencer_await_returns(struct sequencer *sequencer, uint64_t stream_id, bool awaits_returns)
{
    struct stream *stream = find_stream(sequencer, stream_id);
    if (stream == NULL)
        return;
    stream->queue.awaits_returns = awaits_returns;
    stream->queue.has_changed = true;
    stream->dirty = true;
}

void sequencer_confirmed(struct sequencer *sequencer, uint64_t stream_id, int64_t step)
{
    struct stream *stream = find_stream(sequencer, stream_id);
    if (stream != NULL)
        receipts_confirm(&stream->queue.receipts, step, sequencer->flow->now_ms);
}

static void detach_from_stream(struct item *item)
{
    struct stream *stream = item->stream;
    if (stream->before_mark == item)
        stream->before_mark =
            list_member(&stream->items, item->stream_link.previous, offsetof(struct item, stream_link));
    list_remove(&item->stream_link);
    stream->count--;
    stream->queue.counted_count -= item->is_counted;
    item->stream = NULL;
}

/* Forgets the stream's messages. Their open requests finish, unrecorded. */
static void stream_drop_items(struct sequencer *sequencer, struct stream *stream)
{
    LIST_EACH (item, &stream->items, struct item, stream_link) {
        struct lane *lane = item->lane;
        detach_from_stream(item);
        if (lane != NULL)
            lane_remove(item);
        if (lane != NULL && lane->sending == item)
            lane->lend = false;
        else
            item_free(sequencer, item);
        if (lane != NULL)
            lane_update(sequencer, lane);
    }
    stream->sending = 0;
}

void stream_free(struct sequencer *sequencer, struct stream *stream)
{
    stream_drop_items(sequencer, stream);
    add_command(sequencer, stream, COMMAND_CLOSE);
    list_remove(&stream->link);
    offsets_deinit(&stream->offsets);
    queue_state_deinit(&stream->queue);
    free(stream->halt_reason);
    free(stream->name);
    free(stream);
}

/* A message that has been tried stays in its lane, so that its outcome is recorded. The others are left
 * unsettled, for the next owner. */
static void leave_untried(struct sequencer *sequencer, struct stream *stream)
{
    LIST_EACH (item, &stream->items, struct item, stream_link) {
        struct lane *lane = item->lane;
        if (lane->sending == item)
            continue;
        if (item->failure != NULL)
            lane->diverted = true;
        else
            lane_remove(item);
        lane_update(sequencer, lane);
    }
}

static void stream_close(struct sequencer *sequencer, struct stream *stream)
{
    if (stream->phase == PHASE_OFFERED) {
        if (sequencer->step_open && stream->in_step == sequencer->step.number)
            stream->revoked = true;
        else
            stream_free(sequencer, stream);
    } else if (stream->phase < PHASE_CLOSING) {
        stream->phase = PHASE_CLOSING;
        leave_untried(sequencer, stream);
    }
}

/* Each message that a queue gets back comes nearer to its delivery limit. So those that have been back before
 * are parked, and so is a reordered group, which no successor could tell. The others are left. They are freed
 * at once, to make room for reading on. */
static void leave_uncounted(struct sequencer *sequencer, struct stream *stream)
{
    LIST_EACH (item, &stream->items, struct item, stream_link) {
        struct lane *lane = item->lane;
        if (lane->sending == item)
            continue;
        if (item->failure != NULL || item->is_spread ||
            (item->is_counted && !stream->finishing.has_left_one)) {
            lane->diverted = true;
        } else {
            stream->finishing.has_left_one = true;
            lane_remove(item);
            detach_from_stream(item);
            item_free(sequencer, item);
        }
        lane_update(sequencer, lane);
    }
}

/* The last acks make the broker send further messages, which go back to it. They are read first, since one
 * could be the twin of a message that has a receipt, and only its id would show that. */
static void go_on_finishing(struct sequencer *sequencer, struct stream *stream)
{
    struct finishing *finishing = &stream->finishing;
    int64_t now_ms = sequencer->flow->now_ms;
    if (stream->sending > 0) {
        finishing->give_up_ms = now_ms + FINISH_WITHIN_MS;
        return;
    }
    if (now_ms >= finishing->give_up_ms) {
        finishing->has_given_up = true;
        stream_close(sequencer, stream);
        return;
    }
    stream->due_ms = min_i64(stream->due_ms, finishing->give_up_ms);
    if (stream->count == 0 && stream->queue.acks.count == 0 && !finishing->has_asked) {
        finishing->has_asked = true;
        add_command(sequencer, stream, COMMAND_FINISH)->step = ++finishing->request;
    }
}

void stream_stop(struct sequencer *sequencer, struct stream *stream)
{
    if (stream->phase == PHASE_RUNNING && stream->queue.is_in_use) {
        stream->phase = PHASE_FINISHING;
        stream->dirty = true;
        stream->finishing.give_up_ms = sequencer->flow->now_ms + FINISH_WITHIN_MS;
        leave_uncounted(sequencer, stream);
    } else if (stream->phase != PHASE_FINISHING) {
        stream_close(sequencer, stream);
    }
}

void sequencer_revoke(struct sequencer *sequencer, uint64_t stream_id)
{
    struct stream *stream = find_stream(sequencer, stream_id);
    if (stream == NULL)
        return;
    stream->revoked = true;
    stream_close(sequencer, stream);
}

static void halt(struct sequencer *sequencer, struct stream *stream, const char *why)
{
    stream->halt_reason = string_format(
        "%s is halted: %s; siding.reset() makes it start again from its first record", stream->name, why);
    stream_close(sequencer, stream);
}

static void settle(struct sequencer *sequencer, struct stream *stream, const struct item *item)
{
    stream->dirty = true;
    if (sequencer->traits.kind == STREAM_LOG) {
        offsets_settle(&stream->offsets, item->message->offset);
        return;
    }
    *ARRAY_PUSH(stream->queue.acks) = item->tag;
    if (item->recognisable)
        receipts_add(&stream->queue.receipts, &item->message->identity);
    if (item->id_hash != 0 && !item->message->is_unwanted)
        message_ids_settle(&stream->queue.ids, item->id_hash);
    stream->finishing.has_asked = false;
}

void stream_settle(struct sequencer *sequencer, struct item *item)
{
    settle(sequencer, item->stream, item);
    detach_from_stream(item);
}

static struct item item_of(const struct sequencer *sequencer, const struct delivery *delivery)
{
    return (struct item){.message = delivery->message,
                         .tag = delivery->tag,
                         .recognisable = delivery->recognisable,
                         .is_counted = delivery->is_counted,
                         .id_hash = delivery->id_hash,
                         .arrived_ms = sequencer->flow->now_ms - delivery->waited_ms};
}

static void settle_on_arrival(struct sequencer *sequencer, struct stream *stream,
                              const struct delivery *delivery)
{
    struct item item = item_of(sequencer, delivery);
    settle(sequencer, stream, &item);
}

/* Returns whether the delivery brings a message that has yet to be settled. */
static bool read_from_log(struct sequencer *sequencer, struct stream *stream, const struct delivery *delivery)
{
    const struct message *message = delivery->message;
    size_t passed = stream->offsets.inherited_passed;
    enum offsets_verdict verdict = message != NULL
                                       ? offsets_read(&stream->offsets, message)
                                       : offsets_reach_end(&stream->offsets, delivery->end_offset);
    bool reached_end = verdict == OFFSETS_NEW && message == NULL;
    bool passed_compacted = verdict == OFFSETS_SETTLED && stream->offsets.inherited_passed > passed;
    if (verdict == OFFSETS_BACKWARDS)
        stream_close(sequencer, stream);
    else if (verdict == OFFSETS_FOREIGN)
        halt(sequencer, stream,
             "its records are not those of its checkpoint, so the topic was re-created or cut short");
    else if (reached_end || passed_compacted)
        stream->dirty = true;
    return verdict == OFFSETS_NEW && message != NULL;
}

static void take_end_of_queue(struct sequencer *sequencer, struct stream *stream,
                              const struct delivery *delivery)
{
    queue_state_reach_end(&stream->queue, delivery->is_unread);
    stream->dirty |= queue_state_is_urgent(&stream->queue);
    /* What has come since the request must be parked first, and its acks lead to another request. */
    if (stream->finishing.has_asked && (int64_t)delivery->tag == stream->finishing.request &&
        stream->count == 0) {
        stream->queue.left_count = delivery->left_count;
        stream_close(sequencer, stream);
    }
}

/* This answers the same for a queue. It may replace the delivery's message. */
static bool read_from_queue(struct sequencer *sequencer, struct stream *stream, struct delivery *delivery)
{
    if (delivery->message == NULL) {
        take_end_of_queue(sequencer, stream, delivery);
        return false;
    }
    bool is_new = false;
    if (!queue_state_read(&stream->queue, delivery)) {
        /* Its ack can be lost again, so it gets a new receipt. */
        settle_on_arrival(sequencer, stream, delivery);
    } else if (stream->phase == PHASE_FINISHING) {
        stream->finishing.has_left_one |= !delivery->is_counted;
        is_new = !stream->finishing.has_left_one || delivery->is_overtaken;
    } else {
        is_new = true;
    }
    stream->dirty |= queue_state_is_urgent(&stream->queue);
    return is_new;
}

/* A mark that waits for earlier messages is not replaced, or on a busy stream no mark would ever count. */
static void take_mark(const struct sequencer *sequencer, struct stream *stream, struct read_mark mark)
{
    if (stream->before_mark != NULL)
        return;
    bool is_in_step = sequencer->step_open && stream->in_step == sequencer->step.number;
    if (stream->count == 0 && !stream->dirty && !is_in_step) {
        stream->ripe_mark = mark;
        stream->pending_mark = (struct read_mark){0};
    } else if (stream->count == 0 || stream->pending_mark.through_ms == 0) {
        stream->pending_mark = mark;
        stream->before_mark =
            list_member(&stream->items, stream->items.previous, offsetof(struct item, stream_link));
    }
}

bool sequencer_read_mark(const struct sequencer *sequencer, size_t index, const char **stream_name,
                         struct read_mark *mark)
{
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        if (index-- > 0)
            continue;
        *stream_name = stream->name;
        *mark = stream->phase == PHASE_RUNNING ? stream->ripe_mark : (struct read_mark){0};
        return true;
    }
    return false;
}

static void add_to_lane(struct sequencer *sequencer, struct stream *stream, const struct delivery *delivery)
{
    struct item *item = NEW(struct item);
    *item = item_of(sequencer, delivery);
    item->stream = stream;
    item->arrival = ++sequencer->arrival_count;
    list_append(&stream->items, &item->stream_link);
    stream->count++;
    stream->queue.counted_count += item->is_counted;
    sequencer->buffered_count++;
    sequencer->buffered_bytes += buffered_size(item->message);
    lane_add(sequencer, item);
    /* A parked message is acknowledged at once, so no further crash can take it to the queue's delivery
     * limit. */
    if (item->is_counted)
        lane_divert(sequencer, item->lane);
    if (delivery->is_overtaken)
        parks_block_spread(sequencer, item->lane);
}

void sequencer_receive(struct sequencer *sequencer, const struct delivery *delivery)
{
    struct stream *stream = find_stream(sequencer, delivery->stream_id);
    if (stream == NULL || (stream->phase != PHASE_RUNNING && stream->phase != PHASE_FINISHING)) {
        free(delivery->message);
        return;
    }
    if (delivery->mark.through_ms > 0) {
        take_mark(sequencer, stream, delivery->mark);
        return;
    }
    struct delivery own = *delivery;
    bool is_new = sequencer->traits.kind == STREAM_LOG ? read_from_log(sequencer, stream, &own)
                                                       : read_from_queue(sequencer, stream, &own);
    if (is_new && !own.message->is_unwanted) {
        add_to_lane(sequencer, stream, &own);
        return;
    }
    if (is_new) {
        settle_on_arrival(sequencer, stream, &own);
        stream->dropped++;
    }
    free(own.message);
}

static void write_offsets(struct stream *stream, struct step_stream *entry)
{
    struct item *item = LIST_HEAD_OF(&stream->items, struct item, stream_link);
    struct offsets_writer writer =
        offsets_write_begin(&stream->offsets, item == NULL ? NULL : item->message, &entry->checkpoint);
    while (item != NULL && offsets_write_add(&writer, item->message->offset))
        item = LIST_AFTER(&stream->items, item, struct item, stream_link);
    offsets_write_end(&writer);
    stream->listed = writer.listed;
    if (stream->halt_reason == NULL)
        entry->commit_offset = writer.first_unsettled;
}

/* Another process may have the log before the release is answered. The source must not take that one's
 * commits for a sign that our checkpoint has been lost. */
static void end_lease(struct sequencer *sequencer, struct stream *stream)
{
    stream->lease_until_ms = sequencer->flow->now_ms;
    if (sequencer->traits.kind == STREAM_LOG)
        add_command(sequencer, stream, COMMAND_SETTLE)->start.offset = -1;
}

void stream_write(struct sequencer *sequencer, struct stream *stream, struct step_stream *entry)
{
    if (stream->phase == PHASE_OFFERED) {
        entry->intent = STEP_ACQUIRE;
        return;
    }
    bool last = stream->phase == PHASE_CLOSING && stream->sending == 0;
    entry->intent = last ? STEP_RELEASE : STEP_RENEW;
    /* A failover may have lost the checkpoint before, and no later step could write it again. */
    stream->dirty |= last && stream->has_run;
    if (last && stream->halt_reason != NULL) {
        /* A reset will find a checkpoint with nothing settled. */
        entry->halt_reason = stream->halt_reason;
        stream_drop_items(sequencer, stream);
        offsets_forget(&stream->offsets);
        stream->dirty = true;
    }

    if (sequencer->traits.kind == STREAM_QUEUE)
        queue_state_write(&stream->queue, !last || stream->revoked || stream->finishing.has_given_up,
                          sequencer->flow, entry);
    else if (stream->dirty)
        write_offsets(stream, entry);
    stream->dirty = false;
    if (stream->before_mark == NULL) {
        stream->written_mark = stream->pending_mark;
        stream->pending_mark = (struct read_mark){0};
    }
    entry->dropped = stream->dropped;
    stream->dropped = 0;

    if (last) {
        stream->phase = PHASE_RELEASING;
        end_lease(sequencer, stream);
        stream_drop_items(sequencer, stream);
    }
}

static void renew(struct sequencer *sequencer, struct stream *stream, int64_t sent_ms)
{
    stream->lease_until_ms = sent_ms + flow_lease_use_ms(sequencer->flow);
    /* All streams fall due at the same moments, so that an idle route renews them in one step. */
    int64_t every_ms = min_i64(sequencer->policy->lease_ms / RENEWALS_PER_LEASE, RENEW_EVERY_MAX_MS);
    stream->due_ms = (sent_ms / every_ms + 1) * every_ms;
}

static size_t stream_count(const struct sequencer *sequencer)
{
    size_t count = 0;
    LIST_EACH (stream, &sequencer->streams, struct stream, link)
        count++;
    return count;
}

static void begin(struct sequencer *sequencer, struct stream *stream, const struct stream_result *result)
{
    stream->phase = PHASE_STARTING;
    bool is_log = sequencer->traits.kind == STREAM_LOG;
    if (is_log && !offsets_load(&stream->offsets, result->checkpoint)) {
        halt(sequencer, stream, "its checkpoint is damaged");
        return;
    }
    if (stream->revoked) {
        stream_close(sequencer, stream);
        return;
    }
    struct stream_command *command = add_command(sequencer, stream, COMMAND_START);
    command->resets = result->resets;
    if (is_log)
        command->start = offsets_to_start(&stream->offsets);
    else
        queue_state_load(&stream->queue, result, stream_count(sequencer), sequencer->flow, command);
}

static void apply_acquire(struct sequencer *sequencer, struct stream *stream,
                          const struct stream_result *result, int64_t sent_ms)
{
    if (result->status == STREAM_OWNED) {
        renew(sequencer, stream, sent_ms);
        begin(sequencer, stream, result);
        return;
    }
    if (stream->revoked) {
        stream_free(sequencer, stream);
        return;
    }
    bool halted = result->status == STREAM_HALTED;
    int64_t every_ms = halted ? HALTED_EVERY_MS : ACQUIRE_EVERY_MS;
    stream->due_ms = (sequencer->flow->now_ms / every_ms + 1) * every_ms;
    if (halted && !stream->halt_reported)
        add_command(sequencer, stream, COMMAND_HALTED)->reason = string_copy(result->halt_reason);
    stream->halt_reported = halted;
}

void stream_apply(struct sequencer *sequencer, struct step_stream *entry, const struct stream_result *result,
                  int64_t sent_ms)
{
    struct stream *stream = entry->stream;
    if (entry->intent == STEP_ACQUIRE) {
        apply_acquire(sequencer, stream, result, sent_ms);
        return;
    }
    if (result->status != STREAM_OWNED && result->status != STREAM_RESET) {
        stream_free(sequencer, stream);
        return;
    }
    if (entry->intent == STEP_RENEW)
        renew(sequencer, stream, sent_ms);
    if (stream->written_mark.through_ms > stream->ripe_mark.through_ms)
        stream->ripe_mark = stream->written_mark;

    struct stream_command *command = add_command(sequencer, stream, COMMAND_SETTLE);
    command->step = sequencer->step.number;
    command->start = offsets_mirror(&stream->offsets, entry->commit_offset);
    command->may_subscribe = stream->queue.is_in_use && entry->checkpoint.size > 0;
    command->ids_repeat = stream->queue.has_new_repeat;
    stream->queue.has_new_repeat = false;
    command->may_rewind = stream->queue.may_rewind;
    stream->queue.may_rewind = false;
    command->acks_are_urgent = entry->acks.count > entry->receipts.size / sizeof(struct identity);
    command->acks = entry->acks;
    entry->acks = (struct tags){0};

    if (entry->intent == STEP_RELEASE)
        stream_free(sequencer, stream);
    else if (result->status == STREAM_RESET)
        stream_close(sequencer, stream);
    else if (stream->phase == PHASE_FINISHING)
        go_on_finishing(sequencer, stream);
}
