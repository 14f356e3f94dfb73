#include "source/rabbitmq/priorities.h"

#include "base/memory.h"

enum {
    RECENT_COUNT = 4096
};

struct urgent_message {
    uint64_t group;
    int64_t timestamp_ms;
    uint8_t priority;
};

void priorities_deinit(struct priorities *priorities)
{
    free(priorities->recent);
}

enum overtaking priorities_note(struct priorities *priorities, const struct message *message,
                                uint8_t priority)
{
    if (message->is_unwanted || (priority == 0 && priorities->recent == NULL))
        return OVERTAKING_NONE;
    if (priorities->recent == NULL)
        priorities->recent = memory_zeroed(RECENT_COUNT, sizeof *priorities->recent);
    struct reader hash = {.rest = digest_bytes(&message->group_hash)};
    uint64_t group = reader_u64(&hash);
    struct urgent_message *earlier = &priorities->recent[group % RECENT_COUNT];

    enum overtaking overtaking = OVERTAKING_NONE;
    if (earlier->group == group && priority < earlier->priority) {
        bool has_times = message->timestamp_ms >= 0 && earlier->timestamp_ms >= 0;
        if (!has_times || message->timestamp_ms == earlier->timestamp_ms)
            overtaking = OVERTAKING_POSSIBLE;
        else if (message->timestamp_ms < earlier->timestamp_ms)
            overtaking = OVERTAKING_SHOWN;
    } else if (priority > 0) {
        *earlier = (struct urgent_message){group, message->timestamp_ms, priority};
    }
    return overtaking;
}
