/* Notices a message that may have been overtaken by one of its group with a higher priority. AMQP does not
 * tell whether a queue honours priorities, so only the producer's timestamps can show that it has. */
#pragma once

#include "message/message.h"

/* Starts zeroed, and takes no memory until a message has a priority. */
struct priorities {
    struct urgent_message *recent; /* a group's last one, until another group takes its place */
    int64_t read_through_ms;       /* no message that the queue had at this time is still to come */
};

enum overtaking {
    OVERTAKING_NONE,
    OVERTAKING_POSSIBLE,
    OVERTAKING_SHOWN
};

void priorities_deinit(struct priorities *priorities);
/* Of the messages that one has overtaken, only the first is reported. */
enum overtaking priorities_note(struct priorities *priorities, const struct message *message,
                                uint8_t priority, int64_t now_ms);

/* Whether any message has had a priority above 0. */
static inline bool priorities_are_used(const struct priorities *priorities)
{
    return priorities->recent != NULL;
}
