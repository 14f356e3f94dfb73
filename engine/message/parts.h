/* Packs and unpacks the parts of a message that was split. The parts lie inside that message, which owns
 * them, so they are parked together or not at all. */
#pragma once

#include "message/message.h"

enum {
    PARTS_COUNT_MAX = 100000,
    PARTS_BYTES_MAX = 256 * 1024 * 1024, /* as they are stored, each with the whole's headers */
};

/* A group whose key starts like this holds messages that have yet to be split, and are never sent. */
#define UNSPLIT_GROUP "(unsplit)"

bool group_is_unsplit(struct bytes group);

/* Keeps what is the part's own: its group, identity, body, refusal and reading. */
void parts_append(struct buffer *parts, const struct message *part);
/* Reads the next from `rest`, which starts as the whole's `parts`. It points into the whole. */
bool parts_next(struct reader *rest, const struct message *whole, struct message *part);
