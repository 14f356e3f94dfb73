/* The receiver queues what librdkafka has fetched as deliveries. The source's thread owns it. */
#pragma once

#include "connectors/kafka/source/partitions.h"
#include "connectors/kafka/source/read_ahead.h"
#include "stages/admission.h"

#include <stdatomic.h>

/* It starts zeroed, except for the first three members. */
struct receiver {
    struct partitions *partitions;
    struct read_ahead read_ahead;
    struct admission admission;
    struct buffer headers;
    atomic_bool has_connected; /* librdkafka's threads set this at each new connection */
    int64_t looked_ms;         /* when records were last looked for */
    int64_t planned_ms;
    int64_t unplanned_count; /* of messages that came or went since the last plan */
    bool needs_plan;
    bool is_fatal; /* the client must be made anew */
};

void receiver_deinit(struct receiver *receiver);
/* Has a client that is made from the configuration tell the receiver of its connections. */
void receiver_configure(struct receiver *receiver, rd_kafka_conf_t *configuration);

/* Borrows a record, the end of a log, or an error. */
void receiver_take(struct receiver *receiver, const rd_kafka_message_t *record);
/* Takes some from librdkafka's queue. Returns whether more could be taken at once. */
bool receiver_take_fetched(struct receiver *receiver);
/* Gathers the next batch for the subscriber into `batch`, which is empty. */
void receiver_gather(struct receiver *receiver, struct deliveries *batch);
/* Pauses and resumes partitions, if enough has changed since it last did. */
void receiver_steer(struct receiver *receiver);
