/* Makes a partition that was added to its topic wait for the older ones. Each producer moves keys to it when
 * it next refreshes its metadata, so for a while any of its records may have predecessors in another.
 *
 * It is read in rounds. When a record arrives that is not yet free, the partition is paused and the ends of
 * the older ones are asked for. Once they have settled that much, all that it held before the question is
 * free. They may be another process's, so the consumer group's offsets are what is watched.
 *
 * The first round that begins after the growth window frees the partition for good. Its checkpoint says
 * whether that has happened, so a stop of any length changes nothing. */
#pragma once

#include "connectors/kafka/source/partitions.h"

void precedence_begin(struct partitions *partitions, struct partition *partition, const struct start *start);
/* Whether a record may be taken. If not, it is fetched again when its wait is over. */
bool precedence_admits(struct partitions *partitions, struct partition *partition, int64_t offset);

/* Begins and ends rounds. Returns false only if Kafka did not answer. Blocks. */
MUST_CHECK bool precedence_serve(struct partitions *partitions, struct error *error);
