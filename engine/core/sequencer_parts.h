/* The inside of the sequencer, shared by its files: lanes.c, streams.c, steps.c and spill.c. */
#pragma once

#include "base/list.h"
#include "base/table.h"
#include "core/sequencer.h"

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
    int64_t arrived_ms;
    struct failure *failure; /* the last one */
};

/* One group's queue in memory. It exists only while it holds messages or has a request open. */
struct lane {
    struct table_entry entry;
    struct list items;
    size_t count;
    size_t bytes;
    struct list all_link;
    struct list queue_link; /* in the sequencer's `wanting` or `diverted`, or in neither */
    struct list *queue;
    int64_t created_ms;

    int64_t asked_in_step;    /* the step whose look-up may clear the head */
    int64_t cleared_until_ms; /* the head may be sent until then */
    struct item *sending;
    int64_t sending_since_ms;

    bool diverted; /* all its messages go to the table */
    bool lend;     /* even a head whose request is open */
    bool lent;     /* that has happened */
    bool probe;    /* may send while the breaker is open */
};

enum stream_phase {
    PHASE_OFFERED,  /* the lease is not ours yet */
    PHASE_STARTING, /* the source is finding its place */
    PHASE_RUNNING,
    PHASE_CLOSING,  /* waits for its open requests */
    PHASE_RELEASING /* its last step is under way */
};

struct stream {
    struct list link;
    uint64_t id;
    char *name;
    enum stream_phase phase;
    bool revoked; /* by the source, or by a stop while its acquire was under way */
    bool halt_reported;
    char *halt_reason;
    int64_t due_ms; /* of the next acquire or renewal */
    int64_t lease_until_ms;
    int64_t in_step;   /* the last step that it was part of, */
    size_t step_index; /* and its place there */

    struct list items; /* unsettled, in the order of arrival */
    size_t count;
    size_t sending;
    bool dirty;    /* the stored checkpoint is behind */
    size_t listed; /* unsettled offsets in the last checkpoint */
    struct offsets offsets;
    struct receipts receipts;
    int64_t prefetch; /* of a queue; 0 until it has started */
    bool is_in_use;   /* as this holder has written it to the queue's checkpoint */
    struct tags acks; /* settled since the last step */
    int64_t dropped;  /* unwanted messages among those */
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

/* lanes.c */
void lane_add(struct sequencer *sequencer, struct item *item);
struct lane *lane_find(const struct sequencer *sequencer, const struct digest *group_hash);
struct item *lane_head(const struct lane *lane);
/* Takes the item out of its lane. Follow with lane_update. */
void lane_remove(struct item *item);
/* Puts the lane in the queue that its state calls for, or frees it. */
void lane_update(struct sequencer *sequencer, struct lane *lane);
void lane_divert(struct sequencer *sequencer, struct lane *lane);
void item_free(struct sequencer *sequencer, struct item *item);

/* streams.c */
/* Takes the item out of its stream and into the next checkpoint. */
void stream_settle(struct sequencer *sequencer, struct item *item);
void stream_close(struct sequencer *sequencer, struct stream *stream);
/* Forgets the stream's messages. Their open requests finish, unrecorded. */
void stream_drop_items(struct sequencer *sequencer, struct stream *stream);
void stream_free(struct sequencer *sequencer, struct stream *stream);
bool stream_may_acquire(const struct sequencer *sequencer, const struct stream *stream);
void stream_write(struct sequencer *sequencer, struct stream *stream, struct step_stream *entry);
void stream_apply(struct sequencer *sequencer, struct step_stream *entry, const struct stream_result *result,
                  int64_t sent_ms);

/* steps.c */
void step_clear(struct sequencer *sequencer);

/* spill.c */
void spill_if_due(struct sequencer *sequencer);
/* Whether what is in hand must go to the table instead of waiting. */
bool spill_applies_to_all(const struct sequencer *sequencer);
