/* Keeps the part of a stream that only a queue has: its receipts and its checkpoint, whose layout only
 * queues.c knows. The stream owns it, on the route's thread. This header is private to the sequencer's
 * files. */
#pragma once

#include "core/message_ids.h"
#include "core/sequencer.h"

enum {
    /* A broker may drop a message that was handed back 20 times. This leaves a few tries for after a halt. */
    QUEUE_FAILED_READS_MAX = 15
};

/* Starts zeroed. */
struct queue_state {
    struct receipts receipts;
    struct message_ids ids;
    struct tags acks;        /* settled since the last step */
    bool has_new_repeat;     /* The source has yet to be told that the queue's ids repeat. */
    bool may_rewind;         /* It has yet to be told that a settled message may be sent again. */
    bool may_have_lost_acks; /* the last owner was cut off, and nobody has been told yet */

    /* The checkpoint. */
    int64_t prefetch; /* 0 until it has started */
    bool is_in_use;   /* as this owner has written it */
    int32_t resets;
    uint32_t failed_reads; /* owners in a row that left before they had settled what was handed back */
    uint32_t left_count;   /* the messages that an orderly release leaves in the queue, at least */
    bool has_changed;      /* The next step must store the checkpoint. */

    bool has_tried; /* this owner has been counted in `failed_reads` */
    bool has_received;
    bool awaits_returns;  /* see sequencer_await_returns */
    bool has_caught_up;   /* it has received all that earlier owners handed back */
    size_t counted_count; /* unsettled messages that the broker may drop if they go back again */
};

void queue_state_deinit(struct queue_state *queue);

/* Takes over what the last owner left, and fills in the source's COMMAND_START. */
void queue_state_load(struct queue_state *queue, const struct stream_result *result, size_t queue_count,
                      const struct flow_control *flow, struct stream_command *start);
/* `is_in_use` says that the broker may have a subscription of this owner's after the step. */
void queue_state_write(struct queue_state *queue, bool is_in_use, const struct flow_control *flow,
                       struct step_stream *entry);
/* Whether queue_state_write has something to store that should not wait for the lease's renewal. */
bool queue_state_is_urgent(const struct queue_state *queue);

/* Returns whether the message has yet to be settled. If its id cannot be trusted, it gets a new identity and
 * stops being recognisable. */
bool queue_state_read(struct queue_state *queue, struct delivery *delivery);
/* The broker has sent all that it will for now, or with `is_unread` was never asked for anything. */
void queue_state_reach_end(struct queue_state *queue, bool is_unread);
