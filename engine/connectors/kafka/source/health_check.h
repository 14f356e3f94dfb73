/* Finds out whether Kafka can be read. librdkafka retries in silence and reports most errors only once, and
 * an idle topic looks like a dead one. So every two seconds this asks about each topic and each partition. */
#pragma once

#include "connectors/kafka/source/partitions.h"

struct pulse;

/* Borrows the partitions, which must have their client. It signals `wakeup` when it has an answer. */
struct pulse *pulse_new(struct partitions *partitions, int wakeup);
/* Waits for the question that is under way. Accepts NULL. */
void pulse_free(struct pulse *pulse);

/* An error of one of librdkafka's connections, which says more than that of a question. */
void pulse_note_complaint(struct pulse *pulse, rd_kafka_resp_err_t code, const char *reason);

/* Takes an answer, and asks the next question when it is due. Returns whether there was an answer. */
bool pulse_serve(struct pulse *pulse);
/* `jobs` is why the consumer's own work on its partitions fails, if it does. */
struct health pulse_health(const struct pulse *pulse, const struct fault *jobs);
