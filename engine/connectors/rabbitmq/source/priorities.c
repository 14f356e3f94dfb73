#include "connectors/rabbitmq/source/priorities.h"

#include "base/memory.h"

enum {
    BYTES_PER_GROUP = 128 /* an entry, with its share of the buckets and of the allocator's overhead */
};

struct urgent_message {
    struct table_entry entry;
    struct list link;
    int64_t timestamp_ms;
    int64_t arrived_ms;
    uint8_t priority;
};

static void forget(struct priorities *priorities, struct urgent_message *urgent)
{
    table_remove(&priorities->groups, &urgent->entry);
    list_remove(&urgent->link);
    free(urgent);
}

void priorities_deinit(struct priorities *priorities)
{
    if (!priorities->has_any)
        return;
    LIST_EACH (urgent, &priorities->by_arrival, struct urgent_message, link)
        free(urgent);
    table_deinit(&priorities->groups);
}

/* Drops what can have overtaken nothing that is still to come, and then the oldest that do not fit. */
static void prune(struct priorities *priorities)
{
    if (priorities->forgotten_ms < priorities->read_through_ms)
        priorities->forgotten_priority = 0;
    LIST_EACH (urgent, &priorities->by_arrival, struct urgent_message, link) {
        if (urgent->arrived_ms >= priorities->read_through_ms) {
            if (priorities->groups.count * BYTES_PER_GROUP <= priorities->bytes_max)
                return;
            if (urgent->priority > priorities->forgotten_priority)
                priorities->forgotten_priority = urgent->priority;
            priorities->forgotten_ms = urgent->arrived_ms;
        }
        forget(priorities, urgent);
    }
}

/* AMQP does not tell whether a queue honours priorities, so only the producer's timestamps can show that it
 * has. */
static enum overtaking compare(const struct message *message, uint8_t priority,
                               const struct urgent_message *earlier)
{
    if (priority >= earlier->priority)
        return OVERTAKING_NONE;
    if (message->timestamp_ms < 0 || earlier->timestamp_ms < 0 ||
        message->timestamp_ms == earlier->timestamp_ms)
        return OVERTAKING_POSSIBLE;
    return message->timestamp_ms < earlier->timestamp_ms ? OVERTAKING_SHOWN : OVERTAKING_NONE;
}

enum overtaking priorities_note(struct priorities *priorities, const struct message *message,
                                uint8_t priority, int64_t now_ms)
{
    if (priority > 0 && !priorities->has_any) {
        priorities->has_any = true;
        list_init(&priorities->by_arrival);
    }
    if (!priorities->has_any || message->is_unwanted || message->group.size == 0)
        return OVERTAKING_NONE;
    prune(priorities);

    struct table_entry *found = table_find(&priorities->groups, &message->group_hash);
    enum overtaking overtaking =
        priority < priorities->forgotten_priority ? OVERTAKING_UNKNOWN : OVERTAKING_NONE;
    if (found != NULL) {
        struct urgent_message *earlier = CONTAINER_OF(found, struct urgent_message, entry);
        overtaking = compare(message, priority, earlier);
        if (priority > 0 || overtaking != OVERTAKING_NONE)
            forget(priorities, earlier);
    }
    if (priority > 0) {
        struct urgent_message *urgent = NEW(struct urgent_message);
        *urgent = (struct urgent_message){.entry.key = message->group_hash,
                                          .timestamp_ms = message->timestamp_ms,
                                          .arrived_ms = now_ms,
                                          .priority = priority};
        table_insert(&priorities->groups, &urgent->entry);
        list_append(&priorities->by_arrival, &urgent->link);
    }
    return overtaking;
}
