#include "connectors/kafka/target/producers.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/wakeup.h"

enum {
    TRY_AGAIN_MS = 1000,
    DESTROY_WAIT_MS = 3000
};

static void *destroy(void *producer)
{
    producer_free(producer);
    return NULL;
}

static void join_finished(struct producers *producers)
{
    for (size_t i = producers->destroyers.count; i-- > 0;) {
        if (thread_ends_within(producers->destroyers.items[i], 0))
            producers->destroyers.items[i] = producers->destroyers.items[--producers->destroyers.count];
    }
}

void producers_retire(struct producers *producers, const struct producer *producer)
{
    for (size_t i = 0; i < COUNT_OF(producers->current); i++) {
        if (producers->current[i] == producer)
            producers->current[i] = NULL;
    }
    wakeup_signal(producers->listener.wakeup);
}

void producers_discard(struct producers *producers, struct producer *producer)
{
    producer_silence(producer);
    producers_retire(producers, producer);
    for (size_t i = 0; i < producers->all.count; i++) {
        if (producers->all.items[i] == producer)
            producers->all.items[i] = producers->all.items[--producers->all.count];
    }
    join_finished(producers);
    *ARRAY_PUSH(producers->destroyers) = thread_start(destroy, producer);
}

struct producer *producers_get(struct producers *producers, bool one_by_one)
{
    struct producer **current = &producers->current[one_by_one];
    if (*current != NULL && (producer_is_broken(*current) || producer_is_full(*current)))
        producers_retire(producers, *current);
    if (*current != NULL || system_now_ms() < producers->next_try_ms)
        return *current;
    if (producer_new(producers->settings, one_by_one, producers->listener, current, &producers->failure)) {
        *ARRAY_PUSH(producers->all) = *current;
        wakeup_signal(producers->listener.wakeup); /* for what it queued before it knew the wake-up */
    } else {
        producers->next_try_ms = system_now_ms() + TRY_AGAIN_MS;
    }
    return *current;
}

void producers_poll(struct producers *producers)
{
    wakeup_clear(producers->listener.wakeup);
    for (size_t i = 0; i < producers->all.count; i++)
        producer_poll(producers->all.items[i]);
    for (size_t i = producers->all.count; i-- > 0;) {
        struct producer *producer = producers->all.items[i];
        if (producer != producers->current[0] && producer != producers->current[1] &&
            producer_is_idle(producer))
            producers_discard(producers, producer);
    }
}

void producers_deinit(struct producers *producers)
{
    while (producers->all.count > 0)
        producers_discard(producers, producers->all.items[0]);
    /* A thread that hangs in a DNS look-up must not delay the end of the process. It borrows nothing. */
    int64_t until_ms = system_now_ms() + DESTROY_WAIT_MS;
    for (size_t i = 0; i < producers->destroyers.count; i++) {
        if (!thread_ends_within(producers->destroyers.items[i], max_i64(until_ms - system_now_ms(), 0)))
            thread_abandon(producers->destroyers.items[i]);
    }
    free((void *)producers->all.items);
    free(producers->destroyers.items);
}
