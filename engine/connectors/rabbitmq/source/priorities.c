#include "connectors/rabbitmq/source/priorities.h"

#include "base/memory.h"

enum {
    RECENT_COUNT = 4096
};

struct urgent_message {
    uint64_t group;
    int64_t timestamp_ms;
    int64_t arrived_ms;
    uint8_t priority;
};

void priorities_deinit(struct priorities *priorities)
{
    free(priorities->recent);
}

static enum overtaking compare_times(const struct message *message, const struct urgent_message *earlier)
{
    if (message->timestamp_ms < 0 || earlier->timestamp_ms < 0 ||
        message->timestamp_ms == earlier->timestamp_ms)
        return OVERTAKING_POSSIBLE;
    return message->timestamp_ms < earlier->timestamp_ms ? OVERTAKING_SHOWN : OVERTAKING_NONE;
}

enum overtaking priorities_note(struct priorities *priorities, const struct message *message,
                                uint8_t priority, int64_t now_ms)
{
    if (priority > 0 && priorities->recent == NULL)
        priorities->recent = memory_zeroed(RECENT_COUNT, sizeof *priorities->recent);
    if (priorities->recent == NULL || message->is_unwanted || message->group.size == 0)
        return OVERTAKING_NONE;
    struct reader hash = {.rest = digest_bytes(&message->group_hash)};
    uint64_t group = reader_u64(&hash);
    struct urgent_message *earlier = &priorities->recent[group % RECENT_COUNT];

    enum overtaking overtaking = OVERTAKING_NONE;
    if (earlier->group == group && priority < earlier->priority &&
        earlier->arrived_ms >= priorities->read_through_ms)
        overtaking = compare_times(message, earlier);
    if (priority > 0 || overtaking != OVERTAKING_NONE)
        *earlier = (struct urgent_message){group, message->timestamp_ms, now_ms, priority};
    return overtaking;
}
