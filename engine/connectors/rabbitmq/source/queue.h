/* This is one queue with its channel. The source's thread owns it, and runs all the modules of this folder.
 *
 * Order survives only if unacknowledged messages go back by a closing channel, all at once, while the queue
 * has no other consumer. So it never rejects a message and never cancels, and subscribes only under the
 * lease. */
#pragma once

#include "connectors/rabbitmq/source/drop_detector.h"
#include "connectors/rabbitmq/source/subscription.h"
#include "connectors/rabbitmq/source/vacancy.h"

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
    const struct route_settings *route;
    const char *name;
    const struct log *log;
    struct queue_connection connection;

    enum queue_state state;
    uint64_t stream_id;
    bool started;
    bool may_subscribe;
    bool has_subscribed;     /* under this lease */
    bool awaits_returns;     /* as the last owner did when it was cut off */
    bool is_finishing;       /* the process is stopping */
    int64_t prefetch_in_use; /* until it has started, the highest of the earlier owners */
    int64_t lease_until_ms;

    enum channel_state channel_state;
    bool closing; /* the channel is to be closed, and its frames ignored */
    struct subscription subscription;
    int64_t next_count_ms; /* for the next question to the broker, while there is no subscription */
    uint32_t others_seen;  /* answers in a row that showed another consumer */
    int unlisted_count;    /* answers in a row that showed no consumer, though we are subscribed */
    int64_t unlisted_since_ms;
    int64_t shared_since_ms; /* when the answers began to show a second consumer, or 0 */
    uint32_t ready_count;
    uint64_t backlog_count; /* what it had when the subscription was cancelled, until that is checked */

    struct drop_detector detector;
    struct vacancy vacancy;
    bool may_be_recovering; /* since the last subscription, an owner was cut off or an answer was amiss */
    bool has_told_of_wait;

    struct fault fault; /* why it cannot be read, until an answer shows that it can */
    bool is_refused;    /* the last subscription failed, so a mere count shows nothing */
};

/* These two add to `batch` what the sequencer must get in order with the queue's messages. */
void queue_run_command(struct queue *queue, const struct stream_command *command, struct deliveries *batch);
void queue_take_frame(struct queue *queue, const amqp_frame_t *frame, struct admission *admission,
                      struct deliveries *batch);
/* Logs a failure, and keeps it as the queue's `fault`. */
void queue_report(struct queue *queue, const char *reason);
/* Adds the queue's part to the source's health. */
void queue_add_health(const struct queue *queue, struct health *health);
/* The connection is gone, and the channel with it. */
void queue_lose(struct queue *queue);

/* Whether its connection can bring messages that need room. */
static inline bool queue_is_receiving(const struct queue *queue)
{
    return queue->channel_state == CHANNEL_SUBSCRIBED && !queue->closing;
}

/* Does the next thing that is due. Returns when to call it again. */
int64_t queue_tend(struct queue *queue, bool subscribed);
