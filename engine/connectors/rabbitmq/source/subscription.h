/* A subscription is a queue's channel while it consumes: its deliveries, its acks, and the questions that
 * show how far the broker has come. The queue owns it. */
#pragma once

#include "connectors/rabbitmq/source/acks.h"
#include "connectors/rabbitmq/source/assembly.h"
#include "connectors/rabbitmq/source/marks.h"
#include "connectors/rabbitmq/source/order_check.h"
#include "connectors/rabbitmq/source/queue_connection.h"
#include "connectors/rabbitmq/source/returns.h"
#include "connectors/rabbitmq/source/transit.h"
#include "source/adapter.h"

/* At most one question for the queue's counts is open at a time. */
struct question {
    bool is_open;
    int64_t asked_ms;
    int64_t acked_step; /* the last step whose acks were sent before it */
    uint64_t last_tag;  /* of the last delivery that had been read by then */
};

/* The queue sets the fields up to `nonce`, zeroes the rest, and calls subscription_request_end with 0. */
struct subscription {
    struct queue_connection *connection;
    struct source *source;
    const char *queue_name;
    uint64_t stream_id;
    int64_t prefetch;
    bool makes_marks;
    bool awaits_returns; /* Returned messages have been passed on, and the queue may have more. */
    struct returns returns;
    struct order_check order;
    uint64_t nonce;

    struct assembly assembly;
    uint64_t last_tag;
    bool is_reordered; /* and the incident has been raised */
    struct transit transit;
    struct marks marks;

    struct acks acks;
    int64_t settled_step; /* the last step whose acks we were given */
    int64_t acked_step;
    int64_t next_ack_ms; /* for those that settled out of order */
    bool has_bare_acks;  /* some acks are for messages with no receipt, which a lost ack would repeat */

    struct question question;
    int64_t next_question_ms;
    int64_t heard_ms; /* when a frame last came, or could not have because the source had no room */
    bool is_quiet;    /* nothing has been delivered since before the last question that was answered */

    bool owes_end;       /* the sequencer waits to hear that the broker has sent all that it will */
    int64_t end_request; /* the COMMAND_FINISH that asked for that, or 0 */
    int64_t end_asked_ms;
    int empty_answers;      /* in a row since then, which showed that the queue has nothing more */
    int64_t empty_since_ms; /* when the first of those came */
};

/* Leaves it zeroed. */
void subscription_deinit(struct subscription *subscription);

/* Raises the incident broker_reordered, unless it has done so before. The queue then winds it down. */
void subscription_halt(struct subscription *subscription, const char *cause);
/* See sequencer_await_returns. */
void subscription_await_returns(struct subscription *subscription, bool awaits_returns);
void subscription_settle(struct subscription *subscription, const struct stream_command *command);
/* Asks it to tell the sequencer when the broker has sent all that it will. */
void subscription_request_end(struct subscription *subscription, int64_t request);

void subscription_begin_delivery(struct subscription *subscription, const amqp_basic_deliver_t *deliver);
/* Adds to `batch` when the frame completes a delivery. */
void subscription_take_content(struct subscription *subscription, const amqp_frame_t *frame,
                               struct admission *admission, struct deliveries *batch);
/* The deliveries so far and the messages that are ready add up to `least_total` or more. */
void subscription_take_answer(struct subscription *subscription, struct queue_counts counts,
                              uint64_t least_total, struct deliveries *batch);
/* Notes that the socket is not being read, because the source has no room. */
void subscription_defer(struct subscription *subscription);

/* Each sends the acks and the question that are due, and sets `wake_ms` to when it should next be called. */
MUST_CHECK bool subscription_keep_reading(struct subscription *subscription, int64_t *wake_ms,
                                          struct error *error);
MUST_CHECK bool subscription_wind_down(struct subscription *subscription, int64_t *wake_ms,
                                       struct error *error);
/* Whether the channel can be closed with no message going back that we have seen. */
bool subscription_has_wound_down(const struct subscription *subscription);
int64_t subscription_unsettled_count(const struct subscription *subscription);
