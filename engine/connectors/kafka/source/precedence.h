/* Makes a partition that was added to its topic wait for the older ones. Each producer moves keys to it when
 * it next refreshes its metadata, so for a while any of its records may have predecessors in another.
 *
 * When a record arrives that must wait, the partition is paused, and the ends of the older ones become its
 * barrier. Once they have settled that much, all that it had before the barrier was set may be read. They may
 * be another process's, so the consumer group's offsets are what is watched.
 *
 * The first barrier that is set after the growth window is the last. The checkpoint says whether that has
 * been passed, so a stop of any length changes nothing. */
#pragma once

#include "connectors/kafka/source/partitions.h"

void precedence_begin(struct partitions *partitions, struct partition *partition, const struct start *start);
/* Whether a record may be taken. If not, it is fetched again when its wait is over. */
bool precedence_admits(struct partitions *partitions, struct partition *partition, int64_t offset);

/* Sets and lifts barriers. Returns false only if Kafka did not answer. Blocks. */
MUST_CHECK bool precedence_serve(struct partitions *partitions, struct error *error);
