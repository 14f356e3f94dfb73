/* Models the two kinds of source, which stand between the broker and a process's sequencer. */
#pragma once

#include "event.h"
#include "scenario.h"

/* One stream, as a source sees it. */
struct reading {
    int stream;
    uint64_t id; /* of the offer that stands; 0: none */
    bool started;
    int64_t lease_until_ms;

    /* Kafka. */
    int64_t assignment; /* 0: not ours */
    bool start_pending;
    struct start checkpoint;
    int64_t position;
    int generation;
    bool end_reported;
    struct start to_commit; /* an offset of -1: nothing */

    /* RabbitMQ. */
    bool cut; /* by the broker; the source learns of it later */
    bool subscribed;
    int unsettled;
    uint8_t withheld[MESSAGES_MAX]; /* acks, as places in the queue */
    int withheld_count;
    int64_t settled_step;
    int64_t acked_step;
    bool has_subscribed;
    bool has_received;
    bool is_stuck;
    bool is_finishing;
    bool owes_end; /* to the sequencer, once the broker has sent all that it will */
    int64_t end_request;
};

void source_open(struct world *world, struct process *process);
/* Passes in what the sequencer wants. Returns whether there was anything. */
bool source_poll(struct world *world, struct process *process);
void source_obey(struct world *world, struct process *process, const struct stream_command *command);
/* Whether the broker has dropped one of its connections, which it has yet to learn. */
bool source_is_cut_off(const struct process *process);
/* About once a second. */
void source_tick(struct world *world, struct process *process);

/* For the two kinds. */
void source_offer(struct world *world, struct process *process, struct reading *reading);
void source_revoke(struct world *world, struct process *process, struct reading *reading);

event_fn kafka_learn_assignment;
bool kafka_poll(struct world *world, struct process *process, struct reading *reading);
void kafka_obey(struct world *world, struct process *process, struct reading *reading,
                const struct stream_command *command);

event_fn rabbitmq_learn_of_cut; /* its subject is the reading, and its value that one's id */
bool rabbitmq_poll(struct world *world, struct process *process, struct reading *reading);
void rabbitmq_obey(struct world *world, struct process *process, struct reading *reading,
                   const struct stream_command *command);
void rabbitmq_confirm(struct world *world, struct process *process, struct reading *reading);
