/* This is the inside of the sequencer, which only its own files include. The sequencer owns all of it, on the
 * route's thread. */
#pragma once

#include "core/lanes.h"
#include "core/streams.h"

enum {
    CHECKPOINT_LISTED_MAX = 16384
};

/* An item is a message in the sequencer's memory. */
struct item {
    struct message *message;
    struct lane *lane;     /* NULL once its stream is closing: it is left for the next owner */
    struct stream *stream; /* NULL once it is settled or lost while its request is still open */
    struct list lane_link;
    struct list stream_link;
    uint64_t tag;
    bool recognisable;
    bool is_counted;  /* see struct delivery */
    uint64_t id_hash; /* likewise */
    bool is_examined; /* parks_find_spread has seen it */
    bool is_spread;   /* see struct step_park */
    int64_t arrival;  /* counts the sequencer's messages, in the order of reading */
    int64_t arrived_ms;
    struct failure *failure; /* the last one */
};

struct sequencer {
    struct flow_control *flow;
    const struct policy *policy;
    struct stream_traits traits;
    bool stopping;

    struct list streams;
    struct table lane_table;
    struct list lanes;
    struct list wanting;   /* lanes whose head waits for a look-up or a slot, first come first served */
    struct list diverted;  /* lanes with something to park */
    size_t buffered_count; /* messages in memory, those of the open step included */
    size_t buffered_bytes;
    int64_t arrival_count;
    ARRAY_OF(struct step_loan) ended_loans;

    struct step step;
    bool step_open;
    int64_t round_trip_ms;
    int64_t next_look_up_ms;
    int64_t look_ahead; /* lanes beyond the slots */
    bool has_cleared;   /* the last step listed a cleared lane */
    int64_t next_spill_ms;

    ARRAY_OF(struct stream_command) commands;
    size_t commands_taken;
};

/* Returns the memory that a message takes in a lane. */
static inline size_t buffered_size(const struct message *message)
{
    return message_cost_bytes(message) + sizeof(struct item) + sizeof(struct lane) / 2;
}

/* The part of the buffer that is the lanes'. The rest is for the source's read-ahead and the drain. */
static inline size_t lane_budget_bytes(const struct sequencer *sequencer)
{
    return (size_t)sequencer->policy->buffer_bytes / 2;
}

static inline bool sequencer_blocks_spread(const struct sequencer *sequencer)
{
    return sequencer->traits.kind == STREAM_LOG && !sequencer->policy->accepts_spread;
}

/* steps.c */
void step_clear(struct sequencer *sequencer);
/* Returns the stream's place in the step. */
size_t step_include_stream(struct step *step, struct stream *stream);

/* parks.c */
/* Returns the `arrival` from which no message may be looked up in this step. */
int64_t parks_gather(struct sequencer *sequencer);
/* Examines the messages that have arrived since the last call. */
void parks_find_spread(struct sequencer *sequencer);
/* Sends the lane, which must not be empty, to the table to be blocked. */
void parks_block_spread(struct sequencer *sequencer, struct lane *lane);

/* look_ups.c */
void look_ups_gather(struct sequencer *sequencer, int64_t arrival_limit);
void look_ups_apply(struct sequencer *sequencer, const struct step_result *result);
/* Call it once the step is complete in all else. */
void look_ups_list_cleared(struct sequencer *sequencer);
/* These add the step's doubts. Call the first before its parks are gathered, and the second after. */
void look_ups_doubt_failures(struct sequencer *sequencer);
void look_ups_doubt_loans(struct sequencer *sequencer);
