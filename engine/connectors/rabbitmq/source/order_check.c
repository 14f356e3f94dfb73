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

void order_check_end_late_run(struct order_check *order)
{
    order->late_run = 0;
    order->expects_late = false;
}

/* What was handed back comes first among its priority, unless it was handed back while we were subscribed. */
static bool is_late(struct order_check *order, bool redelivered, uint8_t priority)
{
    if (redelivered)
        return order->has_had_fresh && priority >= order->lowest_fresh_priority;
    if (!order->has_had_fresh || priority < order->lowest_fresh_priority)
        order->lowest_fresh_priority = priority;
    order->has_had_fresh = true;
    order_check_end_late_run(order);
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

/* Returns whether it has given the record a refusal. `lateness` is that of its whole delivery, or NULL. */
static bool refuse_record(struct order_check *order, struct message *record, const char *lateness,
                          uint8_t priority, int64_t now_ms)
{
    enum overtaking overtaking = priorities_note(&order->priorities, record, priority, now_ms);
    if (record->refusal != NULL)
        return false;
    record->refusal = lateness;
    if (order->checks_priorities && overtaking == OVERTAKING_UNKNOWN)
        order->cause = PRIORITIES_CAUSE;
    else if (order->checks_priorities && overtaking != OVERTAKING_NONE)
        record->refusal = OVERTAKING_REFUSALS[overtaking];
    return record->refusal != NULL;
}

/* A message's fields must lie in its own allocation. */
static void copy_anew(struct delivery *delivery)
{
    struct message *changed = delivery->message;
    delivery->message = message_new(changed);
    free(changed);
}

static void check_parts(struct order_check *order, struct delivery *delivery, const char *lateness,
                        uint8_t priority, int64_t now_ms)
{
    struct message *whole = delivery->message;
    struct buffer parts = {0};
    struct message part;
    bool has_changed = false;
    for (struct reader rest = {.rest = whole->parts}; parts_next(&rest, whole, &part);) {
        has_changed |= refuse_record(order, &part, lateness, priority, now_ms);
        parts_append(&parts, &part);
    }
    if (has_changed) {
        whole->parts = buffer_bytes(&parts);
        delivery->is_overtaken = true;
        copy_anew(delivery);
    }
    buffer_deinit(&parts);
}

/* Returns the refusal for a returned message that has lost its place, or NULL. */
static const char *check_place(struct order_check *order, const struct delivery *delivery,
                               struct arrival arrival)
{
    bool follows_fresh = is_late(order, delivery->redelivered, arrival.priority);
    bool was_moved = !follows_fresh && has_lost_its_place(order, arrival.return_count);
    if (!(follows_fresh || was_moved) || !order->checks_returns || delivery->message->is_unwanted)
        return NULL;
    order->expects_late = true;
    /* A drain could send what is parked ahead of such a message before its group is blocked. */
    bool needs_halt = delivery->message->parts.size > 0 || (was_moved && !arrival.gets_its_place_back);
    if (++order->late_run > LATE_RUN_MAX || needs_halt)
        order->cause = RETURNS_CAUSE;
    return arrival.gets_its_place_back ? RESTORED_REFUSAL : LATE_REFUSAL;
}

void order_check_note(struct order_check *order, struct delivery *delivery, struct arrival arrival,
                      int64_t now_ms)
{
    uint8_t priority = arrival.priority;
    delivery->may_be_early = priority > 0 && order->priorities.read_through_ms == 0;
    const char *lateness = check_place(order, delivery, arrival);
    if (lateness == NULL && priority == 0 && !order->priorities.has_any)
        return;
    if (delivery->message->parts.size > 0) {
        check_parts(order, delivery, lateness, priority, now_ms);
    } else if (refuse_record(order, delivery->message, lateness, priority, now_ms)) {
        delivery->is_overtaken = delivery->message->refusal != RESTORED_REFUSAL;
        copy_anew(delivery);
    }
}
