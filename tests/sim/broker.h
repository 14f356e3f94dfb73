/* Models the broker: Kafka's partitions with one consumer group, or RabbitMQ's queues. */
#pragma once

#include "event.h"
#include "scenario.h"

struct reading;

struct entry {
    int number;
    int64_t offset;
    bool gone; /* compacted, or acknowledged */
    int64_t acked_at_ms;
    bool unacked;
    bool has_held_ack; /* it stays unacked until the queue applies that */
    bool delivered;    /* at some time */
    int returns;       /* how often a closing channel has handed it back */
};

struct broker_stream {
    struct entry entries[MESSAGES_MAX];
    int count;

    /* A partition. */
    int64_t end;
    int generation; /* counts re-creations */
    struct start committed;
    const struct process *owner;
    int64_t assignment;

    /* A queue. */
    const struct reading *consumer;
    int unacked;
    bool counts_returns; /* as a quorum queue does, for its delivery limit */
    bool holds_acks;     /* as a busy quorum queue does */
};

struct broker {
    struct broker_stream streams[STREAMS_MAX];
    int64_t down_until_ms;
};

void broker_init(struct broker *broker);
bool broker_is_up(const struct world *world);
void broker_publish(struct world *world, int number);
/* Whether nothing is left to acknowledge or commit. */
bool broker_is_settled(const struct world *world);

/* The process falls silent, and the broker notices after the delay. */
void broker_miss(struct world *world, struct process *process, int64_t delay_ms);
/* Moves partitions, or cuts a connection. */
void broker_reassign(struct world *world);
void broker_crash(struct world *world);

/* Kafka. */
void broker_rebalance(struct world *world);
void broker_compact(struct world *world, int stream);
void broker_reset_offset(struct world *world, int stream);
void broker_recreate(struct world *world, int stream);

/* RabbitMQ. */
void broker_ack(struct world *world, int stream, int place);
/* Closes the channel if it is the consumer's. That forgets the acks that it holds, and requeues in order, up
 * to the delivery limit. */
void broker_close_channel(struct world *world, struct broker_stream *queue, const struct reading *reading);
