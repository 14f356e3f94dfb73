#include "connectors/rabbitmq/source/queue.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/rabbitmq/source/losses.h"

#include <inttypes.h>
#include <string.h>

enum {
    COUNT_EVERY_MS = 1000,
    SUBSCRIBE_EVERY_MS = 250,
    /* A busy quorum queue answers with old figures. */
    UNLISTED_COUNTS_MAX = 3,
    UNLISTED_MS_MAX = 2000,
    /* A look into a quorum queue counts as a consumer for a moment. */
    SHARED_MS_MAX = 2000,
    /* The part of the buffer in which returned messages are put in order, and likewise priorities remembered.
     */
    ORDER_ROOM_DIVISOR = 8,
};

static void forget_channel(struct queue *queue)
{
    queue->channel_state = CHANNEL_CLOSED;
    queue->closing = false;
    drop_detector_reset(&queue->detector);
    subscription_deinit(&queue->subscription);
}

static void give_up(struct queue *queue)
{
    if (queue->state != QUEUE_OFFERED && queue->state != QUEUE_LEASED)
        return;
    queue->state = QUEUE_REVOKED;
    source_post(queue->source, (struct source_event){.kind = SOURCE_REVOKED, .stream_id = queue->stream_id});
}

static void distrust_counts(struct queue *queue)
{
    queue->vacancy = (struct vacancy){0};
    drop_detector_reset(&queue->detector);
    queue->may_be_recovering = true;
}

void queue_lose(struct queue *queue)
{
    queue->backlog_count = 0;
    distrust_counts(queue);
    give_up(queue);
    forget_channel(queue);
}

void queue_report(struct queue *queue, const char *reason)
{
    fault_set(&queue->fault, system_now_ms(), "RabbitMQ at %s: %s", queue->connection.rabbit.address, reason);
    source_trouble(queue->source, "%s", queue->fault.cause);
}

static void report(struct queue *queue, const char *reason)
{
    char *text = string_format("queue \"%s\": %s", queue->name, reason);
    queue_report(queue, text);
    free(text);
}

void queue_add_health(const struct queue *queue, struct health *health)
{
    const struct subscription *subscription = &queue->subscription;
    bool is_leased = queue->state == QUEUE_LEASED;
    bool is_silent = queue_is_receiving(queue) && subscription->question.is_open &&
                     system_now_ms() - subscription->heard_ms >= SOURCE_SILENCE_MS;
    /* The first queue's cause is given, since the others are not tried while it cannot connect. */
    if (!fault_is_set(&health->source))
        health->source = queue->fault;
    if (!fault_is_set(&health->source) && is_silent)
        fault_set(&health->source, subscription->heard_ms, "RabbitMQ at %s does not answer",
                  queue->connection.rabbit.address);
    health->source_is_assigned |= is_leased && (is_silent || fault_is_set(&queue->fault));
    health->has_streams |= is_leased;
    if (is_leased)
        health->lag += queue->ready_count + subscription_unsettled_count(subscription);
}

/* A failed call has closed the channel. Deliveries that were open on it will come again, under a new stream
 * id. */
static void fail(struct queue *queue, const struct error *error)
{
    report(queue, error->message);
    losses_note_backlog(queue);
    /* A queue whose node is down has the same reply code, and other words. */
    losses_check_backlog(queue, strstr(error->message, "NOT_FOUND - no queue") != NULL ? 0 : UINT32_MAX);
    distrust_counts(queue);
    if (queue->channel_state == CHANNEL_SUBSCRIBED)
        give_up(queue);
    forget_channel(queue);
    queue->next_count_ms = system_now_ms() + COUNT_EVERY_MS;
}

static void abandon(struct queue *queue, const char *reason)
{
    report(queue, reason);
    distrust_counts(queue);
    give_up(queue);
    queue->closing = true;
}

static void take_lease(struct queue *queue, const struct stream_command *command)
{
    queue->state = QUEUE_LEASED;
    queue->started = false;
    queue->may_subscribe = false;
    queue->has_subscribed = false;
    queue->may_be_recovering |= command->was_cut_off;
    queue->awaits_returns = command->awaits_returns;
    queue->prefetch_in_use = min_i64(command->start.offset, UINT16_MAX);
    queue->next_count_ms = 0;
    drop_detector_inherit(&queue->detector, command->left_count);
    if (command->keeps_failing)
        source_incident(
            queue->source, INCIDENT_READING_FAILS, queue->name,
            string_copy("one reader after another has crashed or lost its connection before it could "
                        "settle the first messages, and further tries would use up the queue's "
                        "delivery limit; find the cause in their logs, or raise that limit"));
}

static void finish(struct queue *queue, int64_t request, struct deliveries *batch)
{
    queue->is_finishing = true;
    if (queue->channel_state == CHANNEL_SUBSCRIBED)
        subscription_request_end(&queue->subscription, request);
    else
        *ARRAY_PUSH(*batch) =
            (struct delivery){.stream_id = queue->stream_id,
                              .tag = (uint64_t)request,
                              .is_unread = !queue->has_subscribed,
                              .left_count = (uint32_t)drop_detector_least_total(&queue->detector)};
}

void queue_run_command(struct queue *queue, const struct stream_command *command, struct deliveries *batch)
{
    if (command->kind == COMMAND_CLOSE) {
        queue->state = QUEUE_IDLE;
        queue->closing = queue->channel_state != CHANNEL_CLOSED;
        return;
    }
    if (command->kind == COMMAND_START && queue->state == QUEUE_OFFERED)
        take_lease(queue, command);
    if (command->ids_repeat)
        log_warning(
            queue->log, "ids_repeat",
            "queue \"%s\" has had one message_id twice in a group, so its messages are treated as if they "
            "had none: after a crash, those whose ack was lost are sent again, under new idempotency keys; "
            "give each message an id of its own",
            queue->name);
    if (command->may_rewind)
        log_warning(queue->log, "repeats_possible",
                    "queue \"%s\" has sent messages again after a crash or a lost connection, and they have "
                    "no message_id of their own to be recognised by; they are sent on, so the target may get "
                    "some twice, under new idempotency keys",
                    queue->name);
    if (queue->state != QUEUE_LEASED)
        return;
    queue->lease_until_ms = command->lease_until_ms;
    if (command->may_subscribe && !queue->may_subscribe) {
        queue->may_subscribe = true;
        queue->next_count_ms = 0;
    }
    if (command->kind == COMMAND_FINISH)
        finish(queue, command->step, batch);
    else
        subscription_settle(&queue->subscription, command);
}

static void note_counts(struct queue *queue, struct queue_counts counts, int64_t asked_ms)
{
    if (!vacancy_note(&queue->vacancy, counts, asked_ms, system_now_ms()))
        queue->may_be_recovering = true;
    queue->ready_count = counts.ready;
    losses_check_counts(queue, counts, asked_ms);
}

/* The subscription stays while another client has messages, since only so can it tell those that come back
 * late. Giving it up would also put our own messages back behind them. */
static void check_sharing(struct queue *queue, uint32_t consumers)
{
    if (consumers <= 1) {
        queue->subscription.order.expects_late |= queue->shared_since_ms != 0;
        queue->shared_since_ms = 0;
    } else if (queue->shared_since_ms == 0) {
        queue->shared_since_ms = system_now_ms();
    } else if (system_now_ms() - queue->shared_since_ms >= SHARED_MS_MAX) {
        report(queue, "it has another consumer; waiting for that one to leave");
        subscription_halt(
            &queue->subscription,
            "another consumer has joined, and any messages that it has taken are missing or will "
            "come late; stop it, and compare the sender with the target");
    }
}

/* The broker does not always say that a subscription has ended. */
static void check_listing(struct queue *queue, uint32_t consumers)
{
    if (consumers > 0) {
        queue->unlisted_count = 0;
        return;
    }
    distrust_counts(queue);
    if (queue->unlisted_count++ == 0)
        queue->unlisted_since_ms = system_now_ms();
    if (queue->unlisted_count >= UNLISTED_COUNTS_MAX &&
        system_now_ms() - queue->unlisted_since_ms >= UNLISTED_MS_MAX)
        abandon(queue, "the broker has forgotten the subscription; the queue may have been declared anew");
}

static void take_answer(struct queue *queue, const amqp_queue_declare_ok_t *answer, struct deliveries *batch)
{
    struct queue_counts counts = {answer->message_count, answer->consumer_count};
    check_sharing(queue, counts.consumers);
    check_listing(queue, counts.consumers);
    note_counts(queue, counts, queue->subscription.question.asked_ms);
    subscription_take_answer(&queue->subscription, counts, drop_detector_least_total(&queue->detector),
                             batch);
}

static void take_method(struct queue *queue, const amqp_method_t *method, struct deliveries *batch)
{
    struct error error;
    if (method->id == AMQP_CHANNEL_CLOSE_METHOD) {
        rabbit_closed_by_broker(&queue->connection.rabbit, QUEUE_CHANNEL, method, &error);
        fail(queue, &error);
    } else if (!queue_is_receiving(queue)) {
        return;
    } else if (method->id == AMQP_BASIC_CANCEL_METHOD) {
        losses_note_backlog(queue);
        abandon(queue, "the broker cancelled the subscription; the queue may have been deleted");
    } else if (method->id == AMQP_BASIC_DELIVER_METHOD) {
        subscription_begin_delivery(&queue->subscription, method->decoded);
    } else if (method->id == AMQP_QUEUE_DECLARE_OK_METHOD) {
        take_answer(queue, method->decoded, batch);
    }
}

void queue_take_frame(struct queue *queue, const amqp_frame_t *frame, struct admission *admission,
                      struct deliveries *batch)
{
    if (frame->channel != QUEUE_CHANNEL || queue->channel_state == CHANNEL_CLOSED)
        return;
    if (frame->frame_type == AMQP_FRAME_METHOD)
        take_method(queue, &frame->payload.method, batch);
    else if (queue_is_receiving(queue))
        subscription_take_content(&queue->subscription, frame, admission, batch);
}

static bool close_channel(struct queue *queue, struct error *error)
{
    if (!acks_send(&queue->subscription.acks, &queue->connection.rabbit, QUEUE_CHANNEL, true, error) ||
        !queue_connection_close_channel(&queue->connection, error))
        return false;
    forget_channel(queue);
    queue->next_count_ms = 0;
    return true;
}

/* It waits for the answer, so there must be no subscription. */
static bool open_and_count(struct queue *queue, struct queue_counts *counts, struct error *error)
{
    struct rabbit *rabbit = &queue->connection.rabbit;
    if (queue->channel_state == CHANNEL_CLOSED) {
        amqp_channel_open(rabbit->state, QUEUE_CHANNEL);
        if (!rabbit_answered(rabbit, QUEUE_CHANNEL, error))
            return false;
        queue->channel_state = CHANNEL_OPEN;
    }
    int64_t asked_ms = system_now_ms();
    if (!rabbit_count(rabbit, QUEUE_CHANNEL, queue->name, counts, error))
        return false;
    note_counts(queue, *counts, asked_ms);
    queue->next_count_ms = system_now_ms() + COUNT_EVERY_MS;
    return true;
}

/* The broker cancels a subscription both when the queue is deleted and when its process fails. */
static bool count_backlog(struct queue *queue, struct error *error)
{
    struct queue_counts counts;
    if (!open_and_count(queue, &counts, error))
        return false;
    losses_check_backlog(queue, counts.ready);
    return true;
}

static bool is_surely_vacant(struct queue *queue)
{
    int64_t wait_ms = queue->may_be_recovering ? queue->connection.settings->recovery_wait_ms : 0;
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
    queue->prefetch_in_use =
        max_i64(queue->connection.settings->prefetch, min_i64(queue->prefetch_in_use, ready_count));
    if (queue->prefetch_in_use > queue->connection.settings->prefetch)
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

static bool subscribe(struct queue *queue, struct error *error)
{
    struct rabbit *rabbit = &queue->connection.rabbit;
    amqp_basic_qos(rabbit->state, QUEUE_CHANNEL, 0, (uint16_t)queue->prefetch_in_use, 0);
    if (!rabbit_answered(rabbit, QUEUE_CHANNEL, error))
        return false;
    if (system_now_ms() >= queue->lease_until_ms)
        return true;
    queue->has_subscribed = true;
    amqp_basic_consume(rabbit->state, QUEUE_CHANNEL, amqp_cstring_bytes(queue->name), amqp_empty_bytes, 0, 0,
                       0, amqp_empty_table);
    if (!rabbit_answered(rabbit, QUEUE_CHANNEL, error))
        return false;
    queue->channel_state = CHANNEL_SUBSCRIBED;
    drop_detector_note_subscription(&queue->detector);
    queue->may_be_recovering = false;
    queue->unlisted_count = 0;
    queue->shared_since_ms = 0;
    bool follows_queue = queue->route->ordering.kind == ORDERING_NONE;
    bool checks_priorities = follows_queue && !queue->connection.settings->accepts_mixed_priorities;
    size_t room_bytes = (size_t)queue->route->policy.buffer_bytes / ORDER_ROOM_DIVISOR /
                        queue->connection.settings->queues.count;
    queue->subscription =
        (struct subscription){.connection = &queue->connection,
                              .source = queue->source,
                              .queue_name = queue->name,
                              .stream_id = queue->stream_id,
                              .prefetch = queue->prefetch_in_use,
                              .makes_marks = ordering_applies(&queue->route->ordering),
                              .awaits_returns = queue->awaits_returns,
                              /* Nothing can be put in front of what the last owner has parked. */
                              .returns.room_bytes = follows_queue && !queue->awaits_returns ? room_bytes : 0,
                              .order = {.checks_returns = follows_queue,
                                        .checks_priorities = checks_priorities,
                                        .priorities.bytes_max = checks_priorities ? room_bytes : 0}};
    queue->awaits_returns = false;
    system_random(&queue->subscription.nonce, sizeof queue->subscription.nonce);
    subscription_request_end(&queue->subscription, 0);
    return true;
}

static bool try_subscribe(struct queue *queue, bool subscribed, struct error *error)
{
    struct queue_counts counts;
    if (!open_and_count(queue, &counts, error))
        return false;
    queue->next_count_ms = system_now_ms() + SUBSCRIBE_EVERY_MS;
    if (counts.consumers > 0) {
        /* The last owner's channel closes a moment after its lease is free, which is not worth a warning. */
        if (queue->others_seen++ >= COUNT_EVERY_MS / SUBSCRIBE_EVERY_MS) {
            report(queue, "it has another consumer; waiting for that one to leave");
            drop_detector_inherit(&queue->detector, 0); /* That consumer may take what was left. */
        }
        return true;
    }
    queue->others_seen = 0;
    if (!queue->is_refused)
        fault_clear(&queue->fault);
    if (!is_surely_vacant(queue))
        return true;
    /* The answers have been steady, so the count can be compared even after a recovery. */
    if (queue->detector.inherited > 0) {
        queue->may_be_recovering = false;
        losses_check_counts(queue, counts, system_now_ms());
    }
    if (!queue->started)
        start(queue, counts.ready);
    /* The followers of messages that seem to be missing are not read until the drop detector has decided. */
    if (!subscribed || !queue->may_subscribe || drop_detector_suspects_loss(&queue->detector) ||
        queue->is_finishing)
        return true;
    queue->is_refused = !subscribe(queue, error);
    if (!queue->is_refused)
        fault_clear(&queue->fault);
    return !queue->is_refused;
}

/* A process that stands by keeps asking, so that a takeover need not begin with the wait. */
static bool stand_by(struct queue *queue, struct error *error)
{
    struct queue_counts counts;
    if (!open_and_count(queue, &counts, error))
        return false;
    fault_clear(&queue->fault);
    return true;
}

/* A process that is stopping leaves messages unsettled, so it cannot wind the subscription down. One that has
 * raised an incident is wound down even if the route is resumed at once, so that its checks start anew. */
static bool tend_subscription(struct queue *queue, bool subscribed, int64_t *wake_ms, struct error *error)
{
    const struct subscription *subscription = &queue->subscription;
    bool reads_on = (subscribed || subscription->awaits_returns) && !subscription->is_reordered;
    if (reads_on || subscription->order.expects_late || queue->is_finishing)
        return subscription_keep_reading(&queue->subscription, wake_ms, error);
    if (!subscription_has_wound_down(&queue->subscription) || queue->shared_since_ms != 0)
        return subscription_wind_down(&queue->subscription, wake_ms, error);
    subscription_await_returns(&queue->subscription, false);
    return close_channel(queue, error);
}

static bool do_what_is_due(struct queue *queue, bool subscribed, int64_t *wake_ms, struct error *error)
{
    if (queue->closing)
        return close_channel(queue, error) && (queue->backlog_count == 0 || count_backlog(queue, error));
    if (queue->state == QUEUE_IDLE) {
        queue->state = QUEUE_OFFERED;
        queue->stream_id = source_offer(queue->source, queue->name);
    }
    if (queue->state == QUEUE_LEASED && queue->channel_state == CHANNEL_SUBSCRIBED)
        return tend_subscription(queue, subscribed, wake_ms, error);
    if (queue->state == QUEUE_REVOKED || system_now_ms() < queue->next_count_ms)
        return true;
    return queue->state == QUEUE_OFFERED ? stand_by(queue, error) : try_subscribe(queue, subscribed, error);
}

int64_t queue_tend(struct queue *queue, bool subscribed)
{
    struct error error;
    int64_t wake_ms = 0;
    if (!do_what_is_due(queue, subscribed, &wake_ms, &error))
        fail(queue, &error);

    if (queue->closing || queue->state == QUEUE_IDLE)
        return 0;
    if (queue->state == QUEUE_REVOKED)
        return NEVER_MS;
    return queue->channel_state == CHANNEL_SUBSCRIBED ? wake_ms : queue->next_count_ms;
}
