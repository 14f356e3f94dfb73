/* One queue and its channel.
 *
 * Order survives only if unacknowledged messages go back by a closing channel, all at once, while the queue
 * has no other consumer. So this never rejects a message and never cancels, and subscribes only under the
 * lease. */
#pragma once

#include "source/adapter.h"
#include "source/rabbitmq/acks.h"
#include "source/rabbitmq/assembly.h"
#include "source/rabbitmq/vacancy.h"

enum queue_state {
    QUEUE_IDLE,
    QUEUE_OFFERED,
    QUEUE_LEASED,
    QUEUE_REVOKED, /* waits for the sequencer to close its stream */
};

enum channel_state {
    CHANNEL_CLOSED,
    CHANNEL_OPEN,
    CHANNEL_SUBSCRIBED
};

struct queue {
    struct source *source;
    struct rabbit *rabbit;
    const char *name;
    const struct log *log;
    const struct rabbitmq_source_settings *settings;
    amqp_channel_t channel;

    enum queue_state state;
    uint64_t stream_id;
    bool started;
    bool may_subscribe;
    int64_t prefetch_in_use; /* until it has started, the highest of the earlier holders */
    int64_t lease_until_ms;
    int64_t settled_step; /* the last step whose acks we were given */

    enum channel_state channel_state;
    bool closing; /* the channel is to be closed, and its frames ignored */
    struct assembly assembly;
    struct acks acks;
    int64_t next_ack_ms;   /* for those that settled out of turn */
    int64_t next_count_ms; /* for the next question to the broker */
    bool counted_quiet;    /* while intake is closed: the broker has answered since the last delivery */
    uint32_t others_seen;  /* answers in a row that showed another consumer */
    int unlisted_count;    /* counts in a row that showed no consumer, though we are subscribed */
    uint32_t ready_count;
    bool has_had_fresh; /* a delivery on this channel that was the message's first */

    struct vacancy vacancy;
    bool may_be_recovering; /* since the last subscription, a holder was cut off or an answer was amiss */
    bool has_told_of_wait;
};

void queue_deinit(struct queue *queue);

void queue_obey(struct queue *queue, const struct stream_command *command);
/* Adds to `batch` when the frame completes a delivery. */
void queue_take_frame(struct queue *queue, const amqp_frame_t *frame, struct admission *admission,
                      struct deliveries *batch);
/* The connection is gone, and the channel with it. */
void queue_lose(struct queue *queue);

/* Does the next thing that is due. No frame may be waiting in the library. Returns when to call it again. */
int64_t queue_tend(struct queue *queue, bool subscribed);
