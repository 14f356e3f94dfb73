#include "source/rabbitmq/queue.h"

#include "base/numbers.h"
#include "base/system.h"

#include <inttypes.h>

enum {
    COUNT_EVERY_MS = 1000,
    SUBSCRIBE_EVERY_MS = 250,
    ACK_WITHIN_MS = 20,
    UNLISTED_COUNTS_MAX = 3, /* a busy quorum queue answers with old figures */
    UNSENT_ACKS_DIVISOR = 4, /* the part of the prefetch that settled deliveries may take up */
};

void queue_deinit(struct queue *queue)
{
    assembly_deinit(&queue->assembly);
    acks_deinit(&queue->acks);
}

static void forget_channel(struct queue *queue)
{
    queue->channel_state = CHANNEL_CLOSED;
    queue->closing = false;
    queue->has_had_fresh = false;
    acks_deinit(&queue->acks);
}

static void give_up(struct queue *queue)
{
    if (queue->state != QUEUE_OFFERED && queue->state != QUEUE_LEASED)
        return;
    queue->state = QUEUE_REVOKED;
    source_post(queue->source, (struct source_event){.kind = SOURCE_REVOKED, .stream_id = queue->stream_id});
}

static void lose_sight(struct queue *queue)
{
    queue->vacancy = (struct vacancy){0};
    queue->may_be_recovering = true;
}

void queue_lose(struct queue *queue)
{
    lose_sight(queue);
    give_up(queue);
    forget_channel(queue);
}

static void report(const struct queue *queue, const char *reason)
{
    source_trouble(queue->source, "RabbitMQ at %s: queue \"%s\": %s", queue->rabbit->address, queue->name,
                   reason);
}

/* A failed call has closed the channel. Deliveries that were open on it will come again, under a new stream
 * id. */
static void fail(struct queue *queue, const struct error *error)
{
    report(queue, error->message);
    lose_sight(queue);
    if (queue->channel_state == CHANNEL_SUBSCRIBED)
        give_up(queue);
    forget_channel(queue);
    queue->next_count_ms = system_now_ms() + COUNT_EVERY_MS;
}

static void abandon(struct queue *queue, const char *reason)
{
    report(queue, reason);
    lose_sight(queue);
    give_up(queue);
    queue->closing = true;
}

void queue_obey(struct queue *queue, const struct stream_command *command)
{
    if (command->kind == COMMAND_CLOSE) {
        queue->state = QUEUE_IDLE;
        queue->closing = queue->channel_state != CHANNEL_CLOSED;
        return;
    }
    if (command->kind == COMMAND_START && queue->state == QUEUE_OFFERED) {
        queue->state = QUEUE_LEASED;
        queue->started = false;
        queue->may_subscribe = false;
        queue->may_be_recovering |= command->was_cut_off;
        queue->prefetch_in_use = min_i64(command->start.offset, UINT16_MAX);
        queue->settled_step = 0;
        queue->next_count_ms = 0;
    }
    if (queue->state != QUEUE_LEASED)
        return;
    queue->lease_until_ms = command->lease_until_ms;
    if (command->may_subscribe) {
        queue->may_subscribe = true;
        queue->next_count_ms = 0;
    }
    if (command->acks.count > 0) {
        queue->settled_step = command->step;
        if (queue->acks.settled_count == 0)
            queue->next_ack_ms = system_now_ms() + ACK_WITHIN_MS;
    }
    for (size_t i = 0; i < command->acks.count; i++)
        acks_settle(&queue->acks, command->acks.items[i]);
}

/* What was given back comes first, unless it was given back while we were subscribed. */
static void check_turn(struct queue *queue, bool redelivered)
{
    if (redelivered && queue->has_had_fresh)
        log_error(
            queue->log, "broker_reordered",
            "queue \"%s\" has sent returned messages after newer ones, so their groups may be out of order; "
            "x-single-active-consumer on the queue prevents this",
            queue->name);
    queue->has_had_fresh = !redelivered;
}

static void take_method(struct queue *queue, const amqp_method_t *method)
{
    struct error error;
    if (method->id == AMQP_CHANNEL_CLOSE_METHOD) {
        rabbit_closed_by_broker(queue->rabbit, queue->channel, method, &error);
        fail(queue, &error);
    } else if (method->id == AMQP_BASIC_CANCEL_METHOD) {
        abandon(queue, "the broker cancelled the subscription; the queue may have been deleted");
    } else if (method->id == AMQP_BASIC_DELIVER_METHOD) {
        assembly_begin(&queue->assembly, method->decoded);
        check_turn(queue, queue->assembly.redelivered);
        queue->counted_quiet = false;
    }
}

void queue_take_frame(struct queue *queue, const amqp_frame_t *frame, struct admission *admission,
                      struct deliveries *batch)
{
    if (queue->channel_state == CHANNEL_CLOSED)
        return;
    if (frame->frame_type == AMQP_FRAME_METHOD) {
        take_method(queue, &frame->payload.method);
    } else if (!queue->closing && assembly_add(&queue->assembly, frame)) {
        struct delivery delivery = assembly_finish(&queue->assembly, admission, queue->name);
        delivery.stream_id = queue->stream_id;
        acks_open(&queue->acks, delivery.tag);
        *ARRAY_PUSH(*batch) = delivery;
    }
}

static bool close_channel(struct queue *queue, struct error *error)
{
    if (!acks_send(&queue->acks, queue->rabbit, queue->channel, true, error) ||
        !rabbit_close_channel(queue->rabbit, queue->channel, error))
        return false;
    forget_channel(queue);
    return true;
}

static bool count(struct queue *queue, struct queue_counts *counts, struct error *error)
{
    int64_t asked_ms = system_now_ms();
    if (!rabbit_count(queue->rabbit, queue->channel, queue->name, counts, error))
        return false;
    if (queue->channel_state == CHANNEL_SUBSCRIBED && counts->consumers == 0)
        lose_sight(queue);
    if (!vacancy_note(&queue->vacancy, *counts, asked_ms, system_now_ms()))
        queue->may_be_recovering = true;
    queue->ready_count = counts->ready;
    queue->next_count_ms = system_now_ms() + COUNT_EVERY_MS;
    return true;
}

static bool open_and_count(struct queue *queue, struct queue_counts *counts, struct error *error)
{
    if (queue->channel_state == CHANNEL_CLOSED) {
        amqp_channel_open(queue->rabbit->state, queue->channel);
        if (!rabbit_answered(queue->rabbit, queue->channel, error))
            return false;
        queue->channel_state = CHANNEL_OPEN;
    }
    return count(queue, counts, error);
}

static bool is_surely_vacant(struct queue *queue)
{
    int64_t wait_ms = queue->may_be_recovering ? queue->settings->recovery_wait_ms : 0;
    bool is_sure = vacancy_has_lasted(&queue->vacancy, wait_ms, system_now_ms());
    if (!is_sure && !queue->has_told_of_wait)
        log_info(queue->log, "stream_waiting",
                 "waiting for steady answers from queue \"%s\", which may be recovering", queue->name);
    queue->has_told_of_wait = !is_sure;
    return is_sure;
}

/* A quorum queue puts what one channel returns behind what an earlier one did. So a channel must take at once
 * all that may have been returned, and the prefetch can come down only as far as the queue's length. */
static void start(struct queue *queue, uint32_t ready_count)
{
    queue->started = true;
    queue->prefetch_in_use = max_i64(queue->settings->prefetch, min_i64(queue->prefetch_in_use, ready_count));
    if (queue->prefetch_in_use > queue->settings->prefetch)
        source_trouble(queue->source,
                       "queue \"%s\": the prefetch stays at %" PRId64
                       " until a start finds the queue shorter, "
                       "because lowering it now could break the order",
                       queue->name, queue->prefetch_in_use);
    source_post(queue->source, (struct source_event){.kind = SOURCE_STARTED,
                                                     .stream_id = queue->stream_id,
                                                     .text = string_copy(queue->name),
                                                     .start.offset = queue->prefetch_in_use});
}

static bool try_subscribe(struct queue *queue, bool subscribed, struct error *error)
{
    struct queue_counts counts;
    if (!open_and_count(queue, &counts, error))
        return false;
    queue->next_count_ms = system_now_ms() + SUBSCRIBE_EVERY_MS;
    if (counts.consumers > 0) {
        /* The last holder's channel closes a moment after its lease is free, which is not worth a warning. */
        if (queue->others_seen++ >= COUNT_EVERY_MS / SUBSCRIBE_EVERY_MS)
            report(queue, "it has another consumer; waiting for that one to leave");
        return true;
    }
    queue->others_seen = 0;
    if (!is_surely_vacant(queue))
        return true;
    if (!queue->started)
        start(queue, counts.ready);
    if (!subscribed || !queue->may_subscribe)
        return true;
    amqp_basic_qos(queue->rabbit->state, queue->channel, 0, (uint16_t)queue->prefetch_in_use, 0);
    if (!rabbit_answered(queue->rabbit, queue->channel, error))
        return false;
    if (system_now_ms() >= queue->lease_until_ms)
        return true;
    amqp_basic_consume(queue->rabbit->state, queue->channel, amqp_cstring_bytes(queue->name),
                       amqp_empty_bytes, 0, 0, 0, amqp_empty_table);
    if (!rabbit_answered(queue->rabbit, queue->channel, error))
        return false;
    queue->channel_state = CHANNEL_SUBSCRIBED;
    queue->may_be_recovering = false;
    queue->unlisted_count = 0;
    queue->counted_quiet = false;
    return true;
}

static bool keep_reading(struct queue *queue, struct error *error)
{
    int64_t now_ms = system_now_ms();
    bool count_due = now_ms >= queue->next_count_ms;
    bool all = count_due || now_ms >= queue->next_ack_ms ||
               queue->acks.settled_count > (size_t)queue->settings->prefetch / UNSENT_ACKS_DIVISOR;
    queue->counted_quiet = false;
    if (!acks_send(&queue->acks, queue->rabbit, queue->channel, all, error))
        return false;
    if (!count_due)
        return true;
    struct queue_counts counts;
    if (!count(queue, &counts, error))
        return false;
    source_post(queue->source, (struct source_event){.kind = SOURCE_CONFIRMED,
                                                     .stream_id = queue->stream_id,
                                                     .step = queue->settled_step});
    if (counts.consumers > 1)
        abandon(queue, "another consumer has joined, which breaks the order; waiting for it to leave");
    /* The broker does not always say that a subscription has ended. */
    queue->unlisted_count = counts.consumers == 0 ? queue->unlisted_count + 1 : 0;
    if (queue->unlisted_count >= UNLISTED_COUNTS_MAX)
        abandon(queue, "the broker has forgotten the subscription; the queue may have been declared anew");
    return true;
}

/* Each ack brings a new delivery, so acks are withheld until all that has come is settled. Closing then sends
 * back only messages that we never saw, once each, and a quorum queue's delivery limit is not used up. */
static bool wind_down(struct queue *queue, struct error *error)
{
    if (queue->acks.settled_count < queue->acks.open.count)
        return true;
    if (queue->counted_quiet)
        return close_channel(queue, error);
    /* Deliveries that are already on their way arrive before this answer. */
    struct queue_counts counts;
    queue->counted_quiet = true;
    return count(queue, &counts, error);
}

static bool do_what_is_due(struct queue *queue, bool subscribed, struct error *error)
{
    if (queue->closing)
        return close_channel(queue, error);
    if (queue->state == QUEUE_IDLE) {
        queue->state = QUEUE_OFFERED;
        queue->stream_id = source_offer(queue->source, queue->name);
    }
    /* A process that stands by keeps asking, so that a takeover need not begin with the wait. */
    struct queue_counts counts;
    if (queue->state == QUEUE_OFFERED)
        return system_now_ms() < queue->next_count_ms || open_and_count(queue, &counts, error);
    if (queue->state != QUEUE_LEASED)
        return true;
    if (queue->channel_state == CHANNEL_SUBSCRIBED)
        return subscribed ? keep_reading(queue, error) : wind_down(queue, error);
    return system_now_ms() < queue->next_count_ms || try_subscribe(queue, subscribed, error);
}

int64_t queue_tend(struct queue *queue, bool subscribed)
{
    struct error error;
    if (!do_what_is_due(queue, subscribed, &error))
        fail(queue, &error);

    if (queue->closing || queue->state == QUEUE_IDLE)
        return 0;
    if (queue->state == QUEUE_REVOKED)
        return NEVER_MS;
    if (queue->channel_state == CHANNEL_SUBSCRIBED && !subscribed)
        return queue->counted_quiet ? 0 : NEVER_MS;
    return queue->acks.settled_count > 0 ? min_i64(queue->next_ack_ms, queue->next_count_ms)
                                         : queue->next_count_ms;
}
