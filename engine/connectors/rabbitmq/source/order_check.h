/* Notices a delivery that comes out of order, because another client had it for a while or a priority let
 * a later one pass. Its group is then blocked: the message gets a refusal, so a person must see it first. */
#pragma once

#include "connectors/rabbitmq/source/priorities.h"
#include "core/sequencer.h"

enum {
    /* A look into the queue makes up to this many late. More are a sign of a larger fault. */
    LATE_RUN_MAX = 20
};

/* Each subscription has one. It starts zeroed, except for the first three members. */
struct order_check {
    bool checks_returns;    /* the route has no order policy, which would put them right */
    bool checks_priorities; /* the same, and mixed_priorities is not `accept` */
    struct priorities priorities;
    bool has_had_fresh; /* a message has come that was not a redelivery */
    uint8_t lowest_fresh_priority;
    int64_t lowest_return_count; /* among the returned messages so far; 0 before the first */
    int late_run; /* returned messages that have come late since the last fresh one, or an empty queue */
    /* More may follow. The subscription must then read on, since the next one could not tell them. */
    bool expects_late;
    const char *cause; /* Why the route must halt, once the disorder is not confined to a few groups. */
};

struct arrival {
    uint8_t priority;
    int64_t return_count;
    bool gets_its_place_back; /* if it has lost it; see returns.h */
};

/* Call it when the queue is empty. */
void order_check_end_late_run(struct order_check *order);
/* May replace the delivery's message, and set `cause`. */
void order_check_note(struct order_check *order, struct delivery *delivery, struct arrival arrival,
                      int64_t now_ms);
