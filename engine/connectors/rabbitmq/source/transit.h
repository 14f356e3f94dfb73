/* A subscription estimates here how long a delivery waited in the socket while the source had no room. The
 * broker's consumer_timeout runs from when it sent the message, so `ack_within` must too. */
#pragma once

#include "base/memory.h"

#include <stdint.h>

struct transit_note {
    uint64_t last_tag; /* the broker may have sent every delivery up to this one */
    int64_t at_ms;
};

/* It starts zeroed. Its subscription frees `notes`. */
struct transit {
    ARRAY_OF(struct transit_note) notes; /* oldest first, a second or more apart */
};

/* Notes that the socket is not being read, and that the prefetch lets the broker send up to `last_tag`. */
void transit_note(struct transit *transit, uint64_t last_tag, int64_t now_ms);
/* Notes that all that the broker sent before this time has been read. */
void transit_clear(struct transit *transit, int64_t before_ms);
/* Tags must be passed in their order. */
int64_t transit_waited_ms(struct transit *transit, uint64_t tag, int64_t now_ms);
