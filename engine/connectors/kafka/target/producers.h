/* This struct owns a target's producers: those that take new records, those that finish what they have, and
 * those that a thread is freeing. It is used on the route's loop. */
#pragma once

#include "base/memory.h"
#include "connectors/kafka/target/producer.h"

#include <pthread.h>

/* It starts zeroed, except for the first two members. */
struct producers {
    const struct kafka_target_settings *settings;
    struct producer_listener listener;
    struct producer *current[2]; /* by `one_by_one`; made when first needed */
    ARRAY_OF(struct producer *) all;
    ARRAY_OF(pthread_t) destroyers;
    struct error failure; /* why the last could not be made */
    int64_t next_try_ms;
};

void producers_deinit(struct producers *producers);

/* Returns NULL, and sets `failure`, if there is none and none can be made. */
struct producer *producers_get(struct producers *producers, bool one_by_one);
/* It gets no new records, and ends when it has reported those that it has. */
void producers_retire(struct producers *producers, const struct producer *producer);
/* Silences it, and frees it in the background. Never call this from inside a poll. */
void producers_discard(struct producers *producers, struct producer *producer);
void producers_poll(struct producers *producers);
