/* Finds out whether a partition that is about to be read for the first time was added to its topic.
 *
 * The stamps of the consumer group's offsets say how many partitions the topic had when the route began to
 * read each one. That shows which ones are older, also if they are another process's.
 *
 * Such a partition waits for the older ones. Each producer moves keys to it when it next refreshes its
 * metadata, so for a while any of its records may have predecessors in another.
 *
 * When a record arrives that must wait, the partition is paused, and the ends of the older ones become its
 * barrier. Once they have settled that much, all that it had before the barrier was set may be read. They may
 * be another process's, so the consumer group's offsets are what is watched.
 *
 * The first barrier that is set after the growth window is the last. The checkpoint says whether that has
 * been passed, so a stop of any length changes nothing. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* Whether a starting partition's place among the topic's partitions is known. */
bool growth_lets_start(const struct partition *partition);

/* Looks at the topic of each partition that may not start yet, and fills in its lease's `growth` and
 * `topic_partition_count`. Blocks. */
MUST_CHECK bool growth_survey(struct partitions *partitions, struct error *error);

void growth_begin(struct partitions *partitions, struct partition *partition, const struct start *start);
/* Whether a record may be taken. If not, it is fetched again when its wait is over. */
bool growth_admits(struct partitions *partitions, struct partition *partition, int64_t offset);
/* Sets and lifts barriers. Returns false only if Kafka did not answer. Blocks. */
MUST_CHECK bool growth_tend_barriers(struct partitions *partitions, struct error *error);
