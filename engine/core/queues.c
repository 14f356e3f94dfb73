#include "core/queues.h"

#include "message/parts.h"

/* The flags in the second number of a checkpoint. */
enum {
    IN_USE = 1,
    AWAITS_RETURNS = 2
};

void queue_state_deinit(struct queue_state *queue)
{
    receipts_deinit(&queue->receipts);
    message_ids_deinit(&queue->ids);
    free(queue->acks.items);
}

/* Whether the source will be asked to subscribe, as far as the database has a say in that. */
static bool is_open_for_intake(const struct flow_control *flow)
{
    return flow->suspension == SUSPENSION_NONE && !flow_is_full(flow, 0, 0);
}

/* A checkpoint of release 0.1.0 ends after its second number, and the rest then reads as zero. */
void queue_state_load(struct queue_state *queue, const struct stream_result *result, size_t queue_count,
                      const struct flow_control *flow, struct stream_command *start)
{
    receipts_load(&queue->receipts, result->receipts);
    message_ids_init(&queue->ids, queue_count);
    struct reader reader = {.rest = result->checkpoint};
    start->start.offset = reader_u32(&reader);
    uint32_t flags = reader_u32(&reader);
    start->was_cut_off = flags != 0;
    queue->awaits_returns = start->awaits_returns = (flags & AWAITS_RETURNS) != 0;
    queue->may_have_lost_acks = start->was_cut_off;
    queue->failed_reads = reader_u32(&reader);
    queue->resets = result->resets;
    queue->receipts.has_gaps = reader_u32(&reader) != 0;
    /* A reset deletes the receipts, so the messages that they covered may come again. */
    if ((int32_t)reader_u32(&reader) != result->resets) {
        queue->receipts.has_gaps = true;
    } else {
        uint32_t left_count = reader_u32(&reader);
        start->left_count = result->may_be_stale ? 0 : left_count;
        message_ids_load(&queue->ids, &reader);
    }

    start->keeps_failing =
        queue->failed_reads >= QUEUE_FAILED_READS_MAX && flow->suspension == SUSPENSION_NONE;
    if (start->keeps_failing)
        queue->failed_reads = QUEUE_FAILED_READS_MAX - 1;
}

static bool has_made_good(const struct queue_state *queue)
{
    return queue->failed_reads > 0 && queue->has_caught_up && queue->counted_count == 0;
}

bool queue_state_is_urgent(const struct queue_state *queue)
{
    return queue->has_changed || has_made_good(queue);
}

/* An owner counts as failed before it subscribes, since it may crash at its first delivery. A table that is
 * full now and then can let it subscribe between two steps, and then its deliveries count it. */
static void count_failed_reads(struct queue_state *queue, bool is_in_use, const struct flow_control *flow)
{
    if (has_made_good(queue)) {
        queue->failed_reads = 0;
        queue->has_changed = true;
    } else if (is_in_use && !queue->has_tried && !queue->has_caught_up &&
               (is_open_for_intake(flow) || queue->has_received)) {
        queue->has_tried = true;
        queue->failed_reads++;
        queue->has_changed = true;
    }
}

/* The first checkpoint of an owner is stored before it subscribes, and only an orderly release clears
 * `is_in_use`. */
void queue_state_write(struct queue_state *queue, bool is_in_use, const struct flow_control *flow,
                       struct step_stream *entry)
{
    entry->forget = receipts_take(&queue->receipts, &entry->receipts);
    entry->acks = queue->acks;
    entry->awaits_returns = is_in_use && queue->awaits_returns;
    queue->acks = (struct tags){0};
    if (queue->prefetch == 0)
        return;
    count_failed_reads(queue, is_in_use, flow);
    bool is_due = entry->intent == STEP_RELEASE || is_in_use != queue->is_in_use || queue->has_changed ||
                  message_ids_are_due(&queue->ids, flow->now_ms);
    if (!is_due)
        return;
    queue->is_in_use = entry->is_in_use = is_in_use;
    queue->has_changed = false;
    buffer_append_u32(&entry->checkpoint, (uint32_t)queue->prefetch);
    buffer_append_u32(&entry->checkpoint,
                      (is_in_use ? IN_USE : 0) | (entry->awaits_returns ? AWAITS_RETURNS : 0));
    buffer_append_u32(&entry->checkpoint, queue->failed_reads);
    buffer_append_u32(&entry->checkpoint, queue->receipts.has_gaps);
    buffer_append_u32(&entry->checkpoint, (uint32_t)queue->resets);
    buffer_append_u32(&entry->checkpoint, is_in_use ? 0 : queue->left_count);
    message_ids_save(&queue->ids, &entry->checkpoint, flow->now_ms);
}

/* Changes an identity, but not the bytes that say which kind of UUID it is. */
static void vary(struct identity *identity, uint64_t nonce)
{
    enum {
        VARIED_FROM = 9
    };
    for (size_t i = VARIED_FROM; i < sizeof identity->bytes; i++, nonce >>= 8)
        identity->bytes[i] ^= (uint8_t)nonce;
}

/* Takes the message, and returns it with an identity that no other has. The same goes for its parts. */
static struct message *make_distinct(struct message *message, uint64_t nonce)
{
    vary(&message->identity, nonce);
    if (message->parts.size == 0)
        return message;
    struct buffer parts = {0};
    struct message part;
    for (struct reader rest = {.rest = message->parts}; parts_next(&rest, message, &part);) {
        vary(&part.identity, nonce);
        parts_append(&parts, &part);
    }
    message->parts = buffer_bytes(&parts);
    struct message *distinct = message_new(message);
    free(message);
    buffer_deinit(&parts);
    return distinct;
}

static void distrust(struct queue_state *queue)
{
    if (queue->ids.probation == 0) {
        queue->has_changed = true;
        queue->has_new_repeat = true;
    }
    queue->ids.probation = MESSAGE_IDS_PROBATION;
}

/* Nothing tells such a message from a new one that is equal to it, and a repeat is better than a loss. */
static void note_unrecognisable(struct queue_state *queue, const struct delivery *delivery)
{
    if (queue->may_have_lost_acks && delivery->redelivered && !delivery->message->is_unwanted) {
        queue->may_have_lost_acks = false;
        queue->may_rewind = true;
    }
}

bool queue_state_read(struct queue_state *queue, struct delivery *delivery)
{
    /* What was handed back comes first. A queue that does not count returns drops nothing for them. */
    queue->has_received = true;
    queue->has_caught_up |= !delivery->is_counted;
    if (!delivery->redelivered && !delivery->may_be_early)
        receipts_end_redelivery(&queue->receipts);
    if (!delivery->recognisable) {
        note_unrecognisable(queue, delivery);
        return true;
    }

    enum receipt_verdict verdict = receipts_read(&queue->receipts, delivery->message, delivery->redelivered);
    /* The filter drops this message anyway, so mistaking it for another does no harm. */
    if (delivery->message->is_unwanted)
        return verdict != RECEIPT_SETTLED;
    bool has_come_before = message_ids_read(&queue->ids, delivery->id_hash);
    if (verdict == RECEIPT_OF_A_TWIN || (verdict == RECEIPT_NONE && has_come_before))
        distrust(queue);
    if (queue->ids.probation == 0)
        return verdict != RECEIPT_SETTLED;
    delivery->message = make_distinct(delivery->message, delivery->nonce);
    delivery->recognisable = false;
    note_unrecognisable(queue, delivery);
    return true;
}

void queue_state_reach_end(struct queue_state *queue, bool is_unread)
{
    if (!is_unread) {
        queue->has_caught_up = true;
    } else if (queue->has_tried && queue->failed_reads > 0) {
        queue->has_tried = false;
        queue->failed_reads--;
    }
}
