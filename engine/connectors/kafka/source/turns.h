/* This module gives the partitions fair turns: it decides whose message goes to the subscriber next, and
 * which partitions are fetched. It owns the messages that wait, calls no library and reads no clock.
 *
 * librdkafka keeps all records in one queue, and favours the same few partitions when that is often full. So
 * the source empties that queue into one for each partition, and passes messages on from those in rotation.
 * To keep them within the memory bound, partitions take turns at being fetched:
 *
 * - A partition is *prompt* until it has used up its share of a reserve, and again once it has nearly caught
 *   up. It is fetched even while the backlogs of others fill the read-ahead.
 * - The others share the read-ahead equally. They are fetched until it is full, and again when it is half
 *   empty.
 * - A broker fills a fetch from the first partitions that have records. If that keeps a prompt partition
 *   waiting, those with a much longer backlog are left out until it has been served. */
#pragma once

#include "base/list.h"
#include "core/sequencer.h"

/* Each partition has one of these. */
struct turn {
    int64_t unfetched; /* the caller sets this before each plan: offsets that the broker is known to have */
    bool is_open;      /* the plan's result: whether to fetch it */

    struct list link;
    struct list ready_link;
    ARRAY_OF(struct delivery) queue;
    size_t passed; /* how many of the queue's items have been passed on */
    int64_t buffered_bytes;
    int64_t reserve_used_bytes; /* received since it was last nearly caught up */
    int64_t cycle_bytes;        /* received in the present cycle through the backlogs */
    bool is_waiting;            /* it is open and has records at the broker, but receives none */
    int64_t waiting_since_ms;
    int64_t waiting_since_count;
    int64_t stalled_until_ms; /* no other partition waits for it until then */
};

struct turns {
    int64_t limit_bytes; /* for the backlogs; the reserve is half as much again */
    struct list all;
    struct list ready; /* those that have deliveries, in the order of their turns */
    int64_t count;
    int64_t buffered_bytes;
    int64_t passed_count;
    bool is_filling;
    const struct turn *last_receiver;
    bool has_progressed;    /* a backlog has received a message since the last plan */
    int64_t progress_ms;    /* when that was last so */
    int64_t urgent_from_ms; /* backlogs have been left out since then, or NEVER_MS */
    int64_t rest_until_ms;  /* they are not left out again before this */
};

void turns_init(struct turns *turns, int64_t limit_bytes);
void turns_join(struct turns *turns, struct turn *turn);
/* Frees the partition's waiting messages. */
void turns_leave(struct turns *turns, struct turn *turn);

/* False once the reserve is used up too. Nothing should be added then. */
bool turns_have_room(const struct turns *turns);
/* Takes the message. Returns whether to make a new plan before adding more. */
bool turns_add(struct turns *turns, struct turn *turn, struct delivery delivery);
/* Yields the delivery whose turn it is, and its message with it. Returns false if there is none. */
bool turns_next(struct turns *turns, struct delivery *delivery);

/* Sets each partition's `is_open`. */
void turns_plan(struct turns *turns, int64_t now_ms);
/* Whether the broker has records of it, and it has not lately failed to yield them. */
bool turn_expects_records(const struct turn *turn, int64_t now_ms);
