/* A producer wraps one of librdkafka's, so that it can be silenced at once. librdkafka cannot take back a
 * single message, so that is the only way to be sure that one is not written later. It belongs to the
 * target's `producers`, and is used on the route's loop. */
#pragma once

#include "connectors/kafka/connection.h"
#include "connectors/kafka/target/record.h"

struct producer;

/* They are called inside producer_poll only. */
struct producer_listener {
    /* `may_be_stored`: a broker may have the record, whatever `code` says. */
    void (*report)(void *request, rd_kafka_resp_err_t code, bool may_be_stored);
    /* `reason` is about a connection, or the producer as a whole, and names no topic. */
    void (*trouble)(void *context, const char *reason);
    void *context;
    int wakeup; /* is signalled when there is something to poll */
};

/* Returns the configuration that every producer starts from, without callbacks. The caller owns it. */
rd_kafka_conf_t *producer_configure(const struct kafka_target_settings *kafka);

/* With `one_by_one`, each record travels in a batch of its own. */
MUST_CHECK bool producer_new(const struct kafka_target_settings *settings, bool one_by_one,
                             struct producer_listener listener, struct producer **created,
                             struct error *error);
/* Nothing more is written, connected, signalled or reported. */
void producer_silence(struct producer *producer);
/* Any thread may free a silenced producer. That can block for as long as a DNS look-up. */
void producer_free(struct producer *producer);

/* Copies the record. Unless this returns an error, `request` will be reported. */
rd_kafka_resp_err_t producer_send(struct producer *producer, const struct record *record, void *request);
void producer_poll(struct producer *producer);

bool producer_is_idle(const struct producer *producer);
/* Whether it has failed for good. */
bool producer_is_broken(const struct producer *producer);
/* Whether it has met so many topics that it should be replaced. librdkafka never forgets one. */
bool producer_is_full(const struct producer *producer);
