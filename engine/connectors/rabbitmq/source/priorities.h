/* Notices a message that a later one of its group may have overtaken by a higher priority. For that it
 * remembers each group's last message with a priority, until the queue has been seen empty. */
#pragma once

#include "base/list.h"
#include "base/table.h"
#include "message/message.h"

enum overtaking {
    OVERTAKING_NONE,
    OVERTAKING_POSSIBLE,
    OVERTAKING_SHOWN,
    OVERTAKING_UNKNOWN, /* Its group may be one of those for which there was no room. */
};

/* Each subscription has one. It starts zeroed, except for the first member. */
struct priorities {
    size_t bytes_max;
    int64_t read_through_ms; /* no message that the queue had at this time is still to come */
    bool has_any;            /* a message has had a priority above 0 */
    struct table groups;
    struct list by_arrival;     /* the same entries, oldest first */
    uint8_t forgotten_priority; /* the highest among those that were dropped for lack of room */
    int64_t forgotten_ms;       /* when the last of those had arrived */
};

void priorities_deinit(struct priorities *priorities);

/* Of the messages that one has overtaken, only the first is reported. */
enum overtaking priorities_note(struct priorities *priorities, const struct message *message,
                                uint8_t priority, int64_t now_ms);
