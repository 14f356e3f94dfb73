/* Finds out whether a partition that is about to be read for the first time was added to its topic.
 *
 * The stamps of the consumer group's offsets say how many partitions the topic had when the route began to
 * read each one. That shows which ones are older, also if they are another process's. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* Whether a starting partition's place among the topic's partitions is known. */
bool growth_lets_start(const struct partition *partition);

/* Looks at the topic of each partition that may not start yet, and fills in its lease's `growth` and
 * `topic_partition_count`. Blocks. */
MUST_CHECK bool growth_survey(struct partitions *partitions, struct error *error);
