#include "connectors/rabbitmq/source/order_check.h"

#include "base/memory.h"
#include "message/parts.h"

#define PRIORITY_CHOICES                                                                                     \
    "give each group one priority, set the route's order, or set mixed_priorities: accept"

static const char *const OVERTAKING_REFUSALS[] = {
    [OVERTAKING_POSSIBLE] =
        "a message of its group with a higher priority may have overtaken it; " PRIORITY_CHOICES,
    [OVERTAKING_SHOWN] =
        "a later message of its group with a higher priority has overtaken it; " PRIORITY_CHOICES,
};

static const char LATE_REFUSAL[] =
    "it came back to the queue behind newer messages, as when another client looks at it, so later "
    "ones of its group may have overtaken it; check the target, then release or skip it";

/* The count could also be one that a producer has copied into a classic queue, so a person has the last word.
 */
static const char RESTORED_REFUSAL[] =
    "the queue had moved it behind newer messages, as when another client looks at it; Siding has put it "
    "back in front of them by its x-delivery-count; check the group's order, then release it";

static const char RETURNS_CAUSE[] =
    "the queue has sent returned messages after newer ones, so their groups may "
    "be out of order; x-single-active-consumer on the queue prevents this";

static const char PRIORITIES_CAUSE[] =
    "the backlog has mixed priorities, and too many groups for Siding to tell whether a message has "
    "overtaken "
    "one of its own group; raise the route's buffer, set its order, or set mixed_priorities: accept";

/* What was handed back comes first among its priority, unless it was handed back while we were subscribed. */
static bool is_late(struct order_check *order, bool redelivered, uint8_t priority)
{
    if (redelivered)
        return order->has_had_fresh && priority >= order->lowest_fresh_priority;
    if (!order->has_had_fresh || priority < order->lowest_fresh_priority)
        order->lowest_fresh_priority = priority;
    order->has_had_fresh = true;
    order->late_run = 0;
    return false;
}

/* A quorum queue puts what it gets back behind what it got back before, whatever the priority. Messages are
 * handed out from the front, so one that has been back more often than the one before it has lost its place.
 */
static bool has_lost_its_place(struct order_check *order, int64_t count)
{
    if (count == 0)
        return false;
    if (order->lowest_return_count == 0 || count < order->lowest_return_count)
        order->lowest_return_count = count;
    return count > order->lowest_return_count;
}

/* Returns whether it has given the record a refusal. */
static bool refuse_if_overtaken(struct order_check *order, struct message *record, uint8_t priority,
                                int64_t now_ms)
{
    enum overtaking overtaking = priorities_note(&order->priorities, record, priority, now_ms);
    if (overtaking == OVERTAKING_NONE || !order->checks_priorities || record->refusal != NULL)
        return false;
    if (overtaking == OVERTAKING_UNKNOWN) {
        order->cause = PRIORITIES_CAUSE;
        return false;
    }
    record->refusal = OVERTAKING_REFUSALS[overtaking];
    return true;
}

/* A message's fields must lie in its own allocation. */
static void copy_anew(struct delivery *delivery)
{
    struct message *changed = delivery->message;
    delivery->message = message_new(changed);
    free(changed);
}

static void check_parts(struct order_check *order, struct delivery *delivery, uint8_t priority,
                        int64_t now_ms)
{
    struct message *whole = delivery->message;
    struct buffer parts = {0};
    struct message part;
    bool has_changed = false;
    for (struct reader rest = {.rest = whole->parts}; parts_next(&rest, whole, &part);) {
        has_changed |= refuse_if_overtaken(order, &part, priority, now_ms);
        parts_append(&parts, &part);
    }
    if (has_changed) {
        whole->parts = buffer_bytes(&parts);
        copy_anew(delivery);
    }
    buffer_deinit(&parts);
}

static void check_priority(struct order_check *order, struct delivery *delivery, uint8_t priority,
                           int64_t now_ms)
{
    if (priority == 0 && !order->priorities.has_any)
        return;
    if (delivery->message->parts.size > 0)
        check_parts(order, delivery, priority, now_ms);
    else if (refuse_if_overtaken(order, delivery->message, priority, now_ms))
        copy_anew(delivery);
}

void order_check_note(struct order_check *order, struct delivery *delivery, struct arrival arrival,
                      int64_t now_ms)
{
    uint8_t priority = arrival.priority;
    delivery->may_be_early = priority > 0 && order->priorities.read_through_ms == 0;
    check_priority(order, delivery, priority, now_ms);
    struct message *message = delivery->message;
    bool follows_fresh = is_late(order, delivery->redelivered, priority);
    bool was_moved = !follows_fresh && has_lost_its_place(order, arrival.return_count);
    if (!(follows_fresh || was_moved) || !order->checks_returns || message->is_unwanted)
        return;
    bool is_one_of_few = message->parts.size == 0 && ++order->late_run <= LATE_RUN_MAX;
    /* The returned messages that have overtaken it are parked ahead of it, and only a halt keeps them there.
     */
    if (!is_one_of_few || (was_moved && !arrival.gets_its_place_back))
        order->cause = RETURNS_CAUSE;
    if (is_one_of_few && message->refusal == NULL) {
        message->refusal = arrival.gets_its_place_back ? RESTORED_REFUSAL : LATE_REFUSAL;
        copy_anew(delivery);
    }
}
