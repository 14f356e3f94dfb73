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

void subscription_await_returns(struct subscription *subscription, bool awaits_returns)
{
    if (awaits_returns == subscription->awaits_returns)
        return;
    subscription->awaits_returns = awaits_returns;
    source_post(subscription->source,
                (struct source_event){.kind = awaits_returns ? SOURCE_RETURNS_AWAITED : SOURCE_RETURNS_ENDED,
                                      .stream_id = subscription->stream_id});
}

void subscription_deinit(struct subscription *subscription)
{
    assembly_deinit(&subscription->assembly);
    free(subscription->acks.open.items);
    returns_deinit(&subscription->returns);
    priorities_deinit(&subscription->order.priorities);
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

void subscription_halt(struct subscription *subscription, const char *cause)
{
    if (!subscription->is_reordered)
        source_incident(subscription->source, INCIDENT_BROKER_REORDERED, subscription->queue_name,
                        string_copy(cause));
    subscription->is_reordered = true;
}

/* The incident halts the route before the delivery can be sent. */
static void check_order(struct subscription *subscription, struct delivery *delivery, struct arrival arrival)
{
    struct order_check *order = &subscription->order;
    order_check_note(order, delivery, arrival, subscription->heard_ms);
    if (order->cause != NULL)
        subscription_halt(subscription, order->cause);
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
    struct priorities *priorities = &subscription->order.priorities;
    struct read_mark mark = marks_take(&subscription->marks, subscription->last_tag, priorities->has_any);
    priorities->read_through_ms = max_i64(priorities->read_through_ms, mark.through_ms);
    if (mark.through_ms > 0 && subscription->makes_marks)
        *ARRAY_PUSH(*batch) = (struct delivery){.stream_id = subscription->stream_id, .mark = mark};
}

/* While the queue may have more returned messages, one of those may belong before the ones that are passed
 * on. After an incident they go on waiting, for a drain that has yet to hear of the halt. */
static void pass_returns_on(struct subscription *subscription, bool may_have_more, struct deliveries *batch)
{
    if (may_have_more || !subscription->is_reordered)
        subscription_await_returns(subscription, may_have_more && subscription->order.checks_returns);
    returns_pass_on(&subscription->returns, batch, system_now_ms());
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
    arrival.gets_its_place_back = delivery.is_counted && returns_have_room(&subscription->returns, &delivery);
    check_order(subscription, &delivery, arrival);
    delivery.stream_id = subscription->stream_id;
    delivery.nonce = subscription->nonce + delivery.tag;
    delivery.waited_ms = transit_waited_ms(&subscription->transit, delivery.tag, subscription->heard_ms);
    acks_open(&subscription->acks, delivery.tag);
    if (arrival.gets_its_place_back) {
        returns_keep(&subscription->returns, &delivery, arrival.return_count, subscription->heard_ms);
        return;
    }
    pass_returns_on(subscription, delivery.is_counted && !subscription->order.has_had_fresh, batch);
    *ARRAY_PUSH(*batch) = delivery;
    add_due_mark(subscription, batch);
}

static bool is_prefetch_used_up(const struct subscription *subscription)
{
    return subscription_unsettled_count(subscription) >= subscription->prefetch;
}

/* The broker sends nothing more when the queue is empty or the prefetch is used up. */
static void add_end_if_reached(struct subscription *subscription, uint64_t least_total,
                               struct deliveries *batch)
{
    bool must_linger = subscription->end_request != 0 && subscription->has_bare_acks &&
                       acks_may_be_delayed(&subscription->acks);
    if (!is_prefetch_used_up(subscription) &&
        (subscription->empty_answers < EMPTY_ANSWERS_FOR_END || must_linger))
        return;
    subscription->owes_end = false;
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
    bool needs_marks = subscription->makes_marks || subscription->order.priorities.has_any;
    return needs_marks || subscription->awaits_returns ? ASK_FOR_MARKS_EVERY_MS : ASK_EVERY_MS;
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
    bool is_empty = counts.ready == 0 && counts.consumers > 0;
    subscription->empty_answers = is_empty ? subscription->empty_answers + 1 : 0;
    if (subscription->empty_answers <= 1)
        subscription->empty_since_ms = now_ms;
    else
        order_check_end_late_run(&subscription->order);
    bool has_sent_all =
        subscription->empty_answers >= EMPTY_ANSWERS_FOR_END || is_prefetch_used_up(subscription);
    if (question->asked_ms - subscription->empty_since_ms >= MARKS_SPACING_MS)
        pass_returns_on(subscription, false, batch);
    else if (returns_are_waiting(&subscription->returns) && (has_sent_all || subscription->is_quiet))
        pass_returns_on(subscription, true, batch);
    marks_note(&subscription->marks, counts, question->asked_ms, now_ms, subscription->last_tag);
    add_due_mark(subscription, batch);
    if (subscription->owes_end)
        add_end_if_reached(subscription, least_total, batch);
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
