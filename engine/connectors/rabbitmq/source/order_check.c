#include "connectors/rabbitmq/source/order_check.h"

#include "base/memory.h"
#include "message/parts.h"

enum {
    RECENT_COUNT = 4096
};

struct urgent_message {
    uint64_t group;
    int64_t timestamp_ms;
    int64_t arrived_ms;
    uint8_t priority;
};

enum overtaking {
    OVERTAKING_NONE,
    OVERTAKING_POSSIBLE,
    OVERTAKING_SHOWN
};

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

/* A quorum queue puts what it gets back behind what it got back before. Messages are handed out from the
 * front, so one that has been back more often than the one before it has lost its place. */
static bool has_lost_its_place(struct order_check *order, int64_t count, uint8_t priority)
{
    if (count == 0 || priority > 0)
        return false;
    if (order->lowest_return_count == 0 || count < order->lowest_return_count)
        order->lowest_return_count = count;
    return count > order->lowest_return_count;
}

static enum overtaking compare_times(const struct message *message, const struct urgent_message *earlier)
{
    if (message->timestamp_ms < 0 || earlier->timestamp_ms < 0 ||
        message->timestamp_ms == earlier->timestamp_ms)
        return OVERTAKING_POSSIBLE;
    return message->timestamp_ms < earlier->timestamp_ms ? OVERTAKING_SHOWN : OVERTAKING_NONE;
}

/* AMQP does not tell whether a queue honours priorities, so only the producer's timestamps can show that it
 * has. Of the messages that one has overtaken, only the first is reported. */
static enum overtaking note_priority(struct order_check *order, const struct message *message,
                                     uint8_t priority, int64_t now_ms)
{
    if (priority > 0 && order->recent == NULL)
        order->recent = memory_zeroed(RECENT_COUNT, sizeof *order->recent);
    if (order->recent == NULL || message->is_unwanted || message->group.size == 0)
        return OVERTAKING_NONE;
    struct reader hash = {.rest = digest_bytes(&message->group_hash)};
    uint64_t group = reader_u64(&hash);
    struct urgent_message *earlier = &order->recent[group % RECENT_COUNT];

    enum overtaking overtaking = OVERTAKING_NONE;
    if (earlier->group == group && priority < earlier->priority &&
        earlier->arrived_ms >= order->read_through_ms)
        overtaking = compare_times(message, earlier);
    if (priority > 0 || overtaking != OVERTAKING_NONE)
        *earlier = (struct urgent_message){group, message->timestamp_ms, now_ms, priority};
    return overtaking;
}

/* Returns whether it has given the record a refusal. */
static bool refuse_if_overtaken(struct order_check *order, struct message *record, uint8_t priority,
                                int64_t now_ms)
{
    enum overtaking overtaking = note_priority(order, record, priority, now_ms);
    if (overtaking == OVERTAKING_NONE || !order->checks_priorities || record->refusal != NULL)
        return false;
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
    if (priority == 0 && !order_check_has_priorities(order))
        return;
    if (delivery->message->parts.size > 0)
        check_parts(order, delivery, priority, now_ms);
    else if (refuse_if_overtaken(order, delivery->message, priority, now_ms))
        copy_anew(delivery);
}

bool order_check_note(struct order_check *order, struct delivery *delivery, struct arrival arrival,
                      int64_t now_ms)
{
    uint8_t priority = arrival.priority;
    delivery->may_be_early = priority > 0 && order->read_through_ms == 0;
    check_priority(order, delivery, priority, now_ms);
    struct message *message = delivery->message;
    bool is_out_of_order = is_late(order, delivery->redelivered, priority) ||
                           has_lost_its_place(order, arrival.return_count, priority);
    if (!is_out_of_order || !order->checks_returns || message->is_unwanted)
        return true;
    if (message->parts.size > 0 || ++order->late_run > LATE_RUN_MAX)
        return false;
    if (message->refusal == NULL) {
        message->refusal = arrival.gets_its_place_back ? RESTORED_REFUSAL : LATE_REFUSAL;
        copy_anew(delivery);
    }
    return true;
}
