#include "connectors/rabbitmq/source/turns.h"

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
    "back "
    "in front of them by its x-delivery-count; check the group's order, then release it";

void turns_deinit(struct turns *turns)
{
    priorities_deinit(&turns->priorities);
}

/* What was handed back comes first among its priority, unless it was handed back while we were subscribed. */
static bool is_late(struct turns *turns, bool redelivered, uint8_t priority)
{
    if (redelivered)
        return turns->has_had_fresh && priority >= turns->lowest_fresh_priority;
    if (!turns->has_had_fresh || priority < turns->lowest_fresh_priority)
        turns->lowest_fresh_priority = priority;
    turns->has_had_fresh = true;
    turns->late_run = 0;
    return false;
}

/* A quorum queue puts what it gets back behind what it got back before. Messages are handed out from the
 * front, so one that has been back more often than the one before it has lost its place. */
static bool has_lost_its_place(struct turns *turns, int64_t count, uint8_t priority)
{
    if (count == 0 || priority > 0)
        return false;
    if (turns->lowest_return_count == 0 || count < turns->lowest_return_count)
        turns->lowest_return_count = count;
    return count > turns->lowest_return_count;
}

/* Returns whether it has given the record a refusal. */
static bool refuse_if_overtaken(struct turns *turns, struct message *record, uint8_t priority, int64_t now_ms)
{
    enum overtaking overtaking = priorities_note(&turns->priorities, record, priority, now_ms);
    if (overtaking == OVERTAKING_NONE || !turns->minds_priorities || record->refusal != NULL)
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

static void check_parts(struct turns *turns, struct delivery *delivery, uint8_t priority, int64_t now_ms)
{
    struct message *whole = delivery->message;
    struct buffer parts = {0};
    struct message part;
    bool has_changed = false;
    for (struct reader rest = {.rest = whole->parts}; parts_next(&rest, whole, &part);) {
        has_changed |= refuse_if_overtaken(turns, &part, priority, now_ms);
        parts_append(&parts, &part);
    }
    if (has_changed) {
        whole->parts = buffer_bytes(&parts);
        copy_anew(delivery);
    }
    buffer_deinit(&parts);
}

static void check_priority(struct turns *turns, struct delivery *delivery, uint8_t priority, int64_t now_ms)
{
    if (priority == 0 && !priorities_are_used(&turns->priorities))
        return;
    if (delivery->message->parts.size > 0)
        check_parts(turns, delivery, priority, now_ms);
    else if (refuse_if_overtaken(turns, delivery->message, priority, now_ms))
        copy_anew(delivery);
}

bool turns_check(struct turns *turns, struct delivery *delivery, struct arrival arrival, int64_t now_ms)
{
    uint8_t priority = arrival.priority;
    delivery->may_be_early = priority > 0 && turns->priorities.read_through_ms == 0;
    check_priority(turns, delivery, priority, now_ms);
    struct message *message = delivery->message;
    bool is_out_of_turn = is_late(turns, delivery->redelivered, priority) ||
                          has_lost_its_place(turns, arrival.return_count, priority);
    if (!is_out_of_turn || !turns->minds_returns || message->is_unwanted)
        return true;
    if (message->parts.size > 0 || ++turns->late_run > TURNS_LATE_RUN_MAX)
        return false;
    if (message->refusal == NULL) {
        message->refusal = arrival.gets_its_place_back ? RESTORED_REFUSAL : LATE_REFUSAL;
        copy_anew(delivery);
    }
    return true;
}
