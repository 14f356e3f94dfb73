/* A subscription first gets the messages that a quorum queue has had back. This module restores their order.
 *
 * The queue hands out from its front, and puts what it gets back behind what it got back before. So of two
 * messages, the one that has been back more often is the older, wherever it now stands. They are kept here
 * until all have come, and then passed on in that order. If they fill the prefetch or the room first, they
 * are passed on early, and the subscription keeps the drain from sending them. */
#pragma once

#include "source/adapter.h"

struct returned {
    struct delivery delivery;
    int64_t count;
    int64_t came_ms;
};

/* Each subscription has one. It starts zeroed, except for the first member. */
struct returns {
    size_t room_bytes; /* for more messages; 0 once they have been passed on */
    ARRAY_OF(struct returned) kept;
};

void returns_deinit(struct returns *returns);

bool returns_have_room(const struct returns *returns, const struct delivery *delivery);
/* Takes the message, for which there must be room. The queue has had it back `count` times. */
void returns_keep(struct returns *returns, const struct delivery *delivery, int64_t count, int64_t now_ms);
/* Adds all that it has to `batch`, and keeps nothing from then on. */
void returns_pass_on(struct returns *returns, struct deliveries *batch, int64_t now_ms);

static inline bool returns_are_waiting(const struct returns *returns)
{
    return returns->kept.count > 0;
}
