/* Notices a delivery that comes out of order, because another client had it for a while or a priority let
 * a later one pass. Its group is then blocked: the message gets a refusal, so a person must see it first. */
#pragma once

#include "connectors/rabbitmq/source/priorities.h"
#include "core/sequencer.h"

enum {
    /* So many come late when a person looks into the queue. More are too many to release one by one. */
    LATE_RUN_MAX = 20
};

/* One subscription's. Starts zeroed, but for the first two members. */
struct order_check {
    bool checks_returns;    /* no order policy puts right what the queue reorders */
    bool checks_priorities; /* nor are mixed priorities accepted */
    bool has_had_fresh;     /* a delivery that was the message's first */
    uint8_t lowest_fresh_priority;
    int64_t lowest_return_count; /* among the returned messages so far; 0 before the first */
    int late_run;                /* returned messages that have come late since the last fresh one */
    struct priorities priorities;
};

struct arrival {
    uint8_t priority;
    int64_t return_count;
    bool gets_its_place_back; /* if it has lost it; see returns.h */
};

void order_check_deinit(struct order_check *order);
/* May replace the delivery's message. Returns false if the disorder is not confined to a few groups, so that
 * the route must halt. */
MUST_CHECK bool order_check_note(struct order_check *order, struct delivery *delivery, struct arrival arrival,
                                 int64_t now_ms);
