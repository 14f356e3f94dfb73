/* Notices a delivery that comes out of order, because another client had it for a while or a priority let
 * a later one pass. Its group is then blocked: the message gets a refusal, so a person must see it first. */
#pragma once

#include "core/sequencer.h"

enum {
    /* A look into the queue makes up to this many late. More are too many to release one by one. */
    LATE_RUN_MAX = 20
};

/* Each subscription has one, and frees `recent`. It starts zeroed, except for the first two members. */
struct order_check {
    bool checks_returns;    /* the route has no order policy, which would put them right */
    bool checks_priorities; /* the same, and mixed_priorities is not `accept` */
    bool has_had_fresh;     /* a message has come that was not a redelivery */
    uint8_t lowest_fresh_priority;
    int64_t lowest_return_count; /* among the returned messages so far; 0 before the first */
    int late_run;                /* returned messages that have come late since the last fresh one */
    /* Each group's last message with a priority, until another group takes its place. It starts as NULL. */
    struct urgent_message *recent;
    int64_t read_through_ms; /* no message that the queue had at this time is still to come */
};

struct arrival {
    uint8_t priority;
    int64_t return_count;
    bool gets_its_place_back; /* if it has lost it; see returns.h */
};

/* May replace the delivery's message. Returns false if the disorder is not confined to a few groups, so that
 * the route must halt. */
MUST_CHECK bool order_check_note(struct order_check *order, struct delivery *delivery, struct arrival arrival,
                                 int64_t now_ms);

/* Whether any message has had a priority above 0. */
static inline bool order_check_has_priorities(const struct order_check *order)
{
    return order->recent != NULL;
}
