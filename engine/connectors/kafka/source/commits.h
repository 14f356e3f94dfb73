/* These functions keep the consumer group's offsets, which mirror the checkpoints. So lag tools work, and a
 * start can tell when the database has gone back in time. A commit always follows its checkpoint. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* Commits what is due for one partition, or for all if `only` is NULL. It does not wait, and a commit that
 * fails is made again by the next call. */
void commits_send(struct partitions *partitions, const struct partition *only);
/* The commit callback calls this. */
void commits_note(struct partitions *partitions, const rd_kafka_topic_partition_list_t *offsets);

/* Stamps an offset that a person has set with the epoch that begins there, and waits for the answer. */
rd_kafka_resp_err_t commits_adopt(struct partitions *partitions, const struct partition *partition,
                                  const struct start *start);

/* Restarts all partitions of a topic once the committed offset of one has vanished, as it does with the
 * topic. librdkafka would read on in a re-created topic that has already passed our place. Call it before
 * committing, which wipes out that sign. Returns false if Kafka did not answer in time. */
bool commits_watch(struct partitions *partitions);
