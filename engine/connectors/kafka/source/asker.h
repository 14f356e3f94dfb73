/* An asker gets offsets from the partitions' leaders without blocking the source's thread, which owns it.
 * librdkafka has only a call that blocks, so the asker makes that on a thread of its own. */
#pragma once

#include <librdkafka/rdkafka.h>

struct asker;

/* Fills the answer into the list, as rd_kafka_offsets_for_times does. Its result is ignored. */
typedef rd_kafka_resp_err_t question_fn(rd_kafka_t *client, rd_kafka_topic_partition_list_t *list,
                                        int timeout_ms);

/* Borrows the client. It signals `wakeup`, unless that is -1, when it has an answer. */
struct asker *asker_new(question_fn *put, rd_kafka_t *client, int timeout_ms, int wakeup);
/* Waits for the question that is under way. Accepts NULL. */
void asker_free(struct asker *asker);

/* Takes a list for `put`. It replaces a question that has not been put yet. */
void asker_ask(struct asker *asker, rd_kafka_topic_partition_list_t *question);
/* Returns the latest answer, which the caller destroys, or NULL. A failure leaves the offsets as asked. */
rd_kafka_topic_partition_list_t *asker_take(struct asker *asker);
