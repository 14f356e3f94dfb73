/* The health check finds out whether Kafka can be read. librdkafka retries in silence and reports most errors
 * only once, and an idle topic looks like a dead one. So every two seconds it asks about each topic and each
 * partition. The source's thread owns it. */
#pragma once

#include "connectors/kafka/source/partitions.h"

struct health_check;

/* Borrows the partitions, which must have their client. It signals `wakeup` when it has an answer. */
struct health_check *health_check_new(struct partitions *partitions, int wakeup);
/* Waits for the question that is under way. Accepts NULL. */
void health_check_free(struct health_check *check);

/* Notes an error of one of librdkafka's connections, which says more than that of a question. */
void health_check_note_error(struct health_check *check, rd_kafka_resp_err_t code, const char *reason);

/* Takes an answer, and asks the next question when it is due. Returns whether there was an answer. */
bool health_check_serve(struct health_check *check);
/* `jobs` is why the consumer's own work on its partitions fails, if it does. */
struct health health_check_result(const struct health_check *check, const struct fault *jobs);
