/* Notices a message that may have been overtaken by one of its group with a higher priority. AMQP does not
 * tell whether a queue honours priorities, so only the producer's timestamps can show that it has. */
#pragma once

#include "message/message.h"

/* Starts zeroed, and takes no memory until a message has a priority. */
struct priorities {
    struct urgent_message *recent; /* a group's last one, until another group takes its place */
};

enum overtaking {
    OVERTAKING_NONE,
    OVERTAKING_POSSIBLE,
    OVERTAKING_SHOWN
};

void priorities_deinit(struct priorities *priorities);
enum overtaking priorities_note(struct priorities *priorities, const struct message *message,
                                uint8_t priority);
