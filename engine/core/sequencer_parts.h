/* The inside of the sequencer, shared by its files: lanes.c, streams.c, steps.c and spill.c. */
#pragma once

#include "core/lanes.h"
#include "core/streams.h"

enum {
    CHECKPOINT_LISTED_MAX = 16384
};

/* A message in hand. */
struct item {
    struct message *message;
    struct lane *lane;     /* NULL once its stream is closing: it is left for the next holder */
    struct stream *stream; /* NULL once it is settled or lost while its request is still open */
    struct list lane_link;
    struct list stream_link;
    uint64_t tag;
    bool recognisable;
    bool is_counted;  /* see struct delivery */
    uint64_t id_hash; /* likewise */
    int64_t arrived_ms;
    struct failure *failure; /* the last one */
};

struct sequencer {
    struct gate *gate;
    const struct policy *policy;
    struct stream_traits traits;
    bool stopping;

    struct list streams;
    struct table lane_table;
    struct list lanes;
    struct list wanting;  /* lanes whose head waits for a look-up or a slot, first come first served */
    struct list diverted; /* lanes with something to park */
    size_t held_count;    /* messages in memory, those of the open step included */
    size_t held_bytes;
    ARRAY_OF(struct step_loan) ended_loans;

    struct step step;
    bool step_open;
    int64_t round_trip_ms;
    int64_t next_look_up_ms;
    int64_t next_spill_ms;

    ARRAY_OF(struct stream_command) commands;
    size_t commands_taken;
};

/* The memory that a message takes while it is in hand. */
static inline size_t held_size(const struct message *message)
{
    return message_size(message) + sizeof(struct item) + sizeof(struct lane) / 2;
}

/* The part of the buffer that is the lanes'. The rest is for the source's read-ahead and the drain. */
static inline size_t lane_budget_bytes(const struct sequencer *sequencer)
{
    return (size_t)sequencer->policy->buffer_bytes / 2;
}

/* steps.c */
void step_clear(struct sequencer *sequencer);
