#include "connectors/rabbitmq/source/subscription.h"

#include "base/numbers.h"
#include "base/system.h"

enum {
    ASK_EVERY_MS = 1000,
    ASK_FOR_MARKS_EVERY_MS = 250,
    /* While the sequencer waits for the end of the deliveries, but not for long. */
    ASK_FOR_END_EVERY_MS = 10,
    HURRY_MS = 2000,
    /* A message that the queue gave out just before one answer has arrived by the next. */
    EMPTY_ANSWERS_FOR_END = 2,
    ACK_WITHIN_MS = 20,
    WIND_DOWN_ASK_EVERY_MS = 50,
    UNSENT_ACKS_DIVISOR = 4, /* the part of the prefetch that settled deliveries may take up */
};

void subscription_deinit(struct subscription *subscription)
{
    assembly_deinit(&subscription->assembly);
    free(subscription->acks.open.items);
    returns_deinit(&subscription->returns);
    free(subscription->order.recent);
    free(subscription->transit.notes.items);
    *subscription = (struct subscription){0};
}

void subscription_settle(struct subscription *subscription, const struct stream_command *command)
{
    if (command->acks.count == 0)
        return;
    subscription->settled_step = command->step;
    subscription->has_bare_acks |= command->acks_are_urgent;
    if (command->acks_are_urgent)
        subscription->next_ack_ms = 0;
    else if (subscription->acks.settled_count == 0)
        subscription->next_ack_ms = system_now_ms() + ACK_WITHIN_MS;
    for (size_t i = 0; i < command->acks.count; i++)
        acks_settle(&subscription->acks, command->acks.items[i]);
}

void subscription_request_end(struct subscription *subscription, int64_t request)
{
    subscription->owes_end = true;
    subscription->end_request = request;
    subscription->end_asked_ms = system_now_ms();
    /* The answer to a question that is already open says nothing of the last acks. */
    subscription->empty_answers = subscription->question.is_open ? -1 : 0;
    subscription->next_question_ms = 0;
}

/* The incident halts the route before the delivery can be sent. */
static void check_order(struct subscription *subscription, struct delivery *delivery, struct arrival arrival)
{
    struct order_check *order = &subscription->order;
    if (!order_check_note(order, delivery, arrival, subscription->heard_ms) && !subscription->is_reordered) {
        subscription->is_reordered = true;
        source_incident(
            subscription->source, INCIDENT_BROKER_REORDERED, subscription->queue_name,
            string_copy("the queue has sent returned messages after newer ones, so their groups "
                        "may be out of order; x-single-active-consumer on the queue prevents this"));
    }
    /* The sequencer sees for itself that what was handed back has come. */
    if (order->has_had_fresh && subscription->end_request == 0)
        subscription->owes_end = false;
}

void subscription_begin_delivery(struct subscription *subscription, const amqp_basic_deliver_t *deliver)
{
    assembly_begin(&subscription->assembly, deliver);
    subscription->is_quiet = false;
}

static void add_due_mark(struct subscription *subscription, struct deliveries *batch)
{
    if (returns_are_waiting(&subscription->returns))
        return;
    struct order_check *order = &subscription->order;
    struct read_mark mark =
        marks_take(&subscription->marks, subscription->last_tag, order_check_has_priorities(order));
    order->read_through_ms = max_i64(order->read_through_ms, mark.through_ms);
    if (mark.through_ms > 0 && subscription->makes_marks)
        *ARRAY_PUSH(*batch) = (struct delivery){.stream_id = subscription->stream_id, .mark = mark};
}

void subscription_take_content(struct subscription *subscription, const amqp_frame_t *frame,
                               struct admission *admission, struct deliveries *batch)
{
    if (!assembly_add(&subscription->assembly, frame))
        return;
    struct delivery delivery = assembly_finish(&subscription->assembly, admission, subscription->queue_name);
    subscription->heard_ms = system_now_ms();
    subscription->last_tag = delivery.tag;
    struct arrival arrival = {subscription->assembly.priority, subscription->assembly.return_count, false};
    arrival.gets_its_place_back =
        delivery.is_counted && arrival.priority == 0 && returns_have_room(&subscription->returns, &delivery);
    check_order(subscription, &delivery, arrival);
    delivery.stream_id = subscription->stream_id;
    delivery.nonce = subscription->nonce + delivery.tag;
    delivery.waited_ms = transit_waited_ms(&subscription->transit, delivery.tag, subscription->heard_ms);
    acks_open(&subscription->acks, delivery.tag);
    if (arrival.gets_its_place_back) {
        returns_keep(&subscription->returns, &delivery, arrival.return_count, subscription->heard_ms);
        return;
    }
    returns_pass_on(&subscription->returns, batch, subscription->heard_ms);
    *ARRAY_PUSH(*batch) = delivery;
    add_due_mark(subscription, batch);
}

/* The broker sends nothing more when the queue is empty or the prefetch is used up. */
static void add_end_if_reached(struct subscription *subscription, struct queue_counts counts,
                               uint64_t least_total, struct deliveries *batch)
{
    bool is_empty = counts.ready == 0 && counts.consumers > 0;
    subscription->empty_answers = is_empty ? subscription->empty_answers + 1 : 0;
    bool is_full = subscription_unsettled_count(subscription) >= subscription->prefetch;
    bool must_linger = subscription->end_request != 0 && subscription->has_bare_acks &&
                       acks_may_be_delayed(&subscription->acks);
    if (!is_full && (subscription->empty_answers < EMPTY_ANSWERS_FOR_END || must_linger))
        return;
    subscription->owes_end = false;
    returns_pass_on(&subscription->returns, batch, system_now_ms());
    int64_t settled_count = (int64_t)subscription->last_tag - subscription_unsettled_count(subscription);
    *ARRAY_PUSH(*batch) =
        (struct delivery){.stream_id = subscription->stream_id,
                          .tag = (uint64_t)subscription->end_request,
                          .left_count = (uint32_t)max_i64((int64_t)least_total - settled_count, 0)};
}

static int64_t question_interval_ms(const struct subscription *subscription, int64_t now_ms)
{
    if (subscription->owes_end && now_ms - subscription->end_asked_ms < HURRY_MS)
        return ASK_FOR_END_EVERY_MS;
    bool needs_marks = subscription->makes_marks || order_check_has_priorities(&subscription->order);
    return needs_marks ? ASK_FOR_MARKS_EVERY_MS : ASK_EVERY_MS;
}

void subscription_take_answer(struct subscription *subscription, struct queue_counts counts,
                              uint64_t least_total, struct deliveries *batch)
{
    struct question *question = &subscription->question;
    int64_t now_ms = system_now_ms();
    question->is_open = false;
    subscription->is_quiet = subscription->last_tag == question->last_tag;
    transit_clear(&subscription->transit, question->asked_ms);
    source_post(subscription->source, (struct source_event){.kind = SOURCE_CONFIRMED,
                                                            .stream_id = subscription->stream_id,
                                                            .step = question->acked_step});
    if (subscription->is_quiet)
        returns_pass_on(&subscription->returns, batch, now_ms);
    marks_note(&subscription->marks, counts, question->asked_ms, now_ms, subscription->last_tag);
    add_due_mark(subscription, batch);
    if (subscription->owes_end)
        add_end_if_reached(subscription, counts, least_total, batch);
    subscription->next_question_ms = now_ms + question_interval_ms(subscription, now_ms);
}

void subscription_defer(struct subscription *subscription)
{
    uint64_t acked_count = subscription->last_tag - subscription->acks.open.count;
    subscription->heard_ms = system_now_ms();
    transit_note(&subscription->transit, acked_count + (uint64_t)subscription->prefetch,
                 subscription->heard_ms);
}

/* Asks for the queue's counts. The answer comes as a frame, behind the deliveries sent before it. */
static bool ask(struct subscription *subscription, struct error *error)
{
    subscription->heard_ms = system_now_ms();
    subscription->question =
        (struct question){true, subscription->heard_ms, subscription->acked_step, subscription->last_tag};
    struct rabbit *rabbit = &subscription->connection->rabbit;
    amqp_queue_declare_t declare = {.queue = amqp_cstring_bytes(subscription->queue_name), .passive = 1};
    int status = amqp_send_method(rabbit->state, QUEUE_CHANNEL, AMQP_QUEUE_DECLARE_METHOD, &declare);
    return rabbit_succeeded(rabbit, status, error);
}

static bool check_answer_timeout(struct subscription *subscription, struct error *error)
{
    bool is_overdue =
        subscription->question.is_open && system_now_ms() - subscription->heard_ms >= RABBIT_CALL_TIMEOUT_MS;
    return !is_overdue || rabbit_succeeded(&subscription->connection->rabbit, AMQP_STATUS_TIMEOUT, error);
}

bool subscription_keep_reading(struct subscription *subscription, int64_t *wake_ms, struct error *error)
{
    struct queue_connection *connection = subscription->connection;
    struct acks *acks = &subscription->acks;
    int64_t now_ms = system_now_ms();
    bool must_ask = !subscription->question.is_open && now_ms >= subscription->next_question_ms;
    bool all = must_ask || now_ms >= subscription->next_ack_ms ||
               acks->settled_count > (size_t)connection->settings->prefetch / UNSENT_ACKS_DIVISOR;
    if (!acks_send(acks, &connection->rabbit, QUEUE_CHANNEL, all, error))
        return false;
    if (acks->settled_count == 0)
        subscription->acked_step = subscription->settled_step;
    if (must_ask && !ask(subscription, error))
        return false;
    /* Each ack brings a delivery, so no answer from before it shows that the broker is quiet. */
    subscription->is_quiet = false;
    subscription->question.last_tag = UINT64_MAX;
    *wake_ms = min_i64(acks->settled_count > 0 ? subscription->next_ack_ms : NEVER_MS,
                       subscription->question.is_open ? NEVER_MS : subscription->next_question_ms);
    return check_answer_timeout(subscription, error);
}

static bool has_settled_all(const struct subscription *subscription)
{
    return subscription_unsettled_count(subscription) == 0;
}

/* A broker that has filled the prefetch has applied every ack that it was sent. */
static bool has_applied_acks(const struct subscription *subscription)
{
    return subscription->acks.open.count >= (size_t)subscription->prefetch ||
           !acks_may_be_delayed(&subscription->acks);
}

/* Each ack brings a new delivery, so acks are withheld until all that has come is settled. Closing then sends
 * back only messages that we never saw. Deliveries that are already on their way arrive before an answer. */
bool subscription_wind_down(struct subscription *subscription, int64_t *wake_ms, struct error *error)
{
    *wake_ms = NEVER_MS;
    bool needs_answer = has_settled_all(subscription) || returns_are_waiting(&subscription->returns);
    if (!needs_answer || subscription->question.is_open)
        return check_answer_timeout(subscription, error);
    int64_t due_ms = subscription->is_quiet ? subscription->question.asked_ms + WIND_DOWN_ASK_EVERY_MS : 0;
    if (system_now_ms() >= due_ms)
        return ask(subscription, error);
    *wake_ms = due_ms;
    return true;
}

bool subscription_has_wound_down(const struct subscription *subscription)
{
    return subscription->is_quiet && !subscription->question.is_open && has_settled_all(subscription) &&
           has_applied_acks(subscription);
}

int64_t subscription_unsettled_count(const struct subscription *subscription)
{
    return (int64_t)(subscription->acks.open.count - subscription->acks.settled_count);
}
