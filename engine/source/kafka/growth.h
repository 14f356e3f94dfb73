/* Partitions that are added to a topic. Keys move to them, so a key's newer records may lie in an added
 * partition while its older ones still wait in another.
 *
 * An added partition therefore starts only when the older ones have settled all that they held when it was
 * found. Those may be another process's, so the consumer group's offsets are what is watched. Their stamps
 * say how many partitions the topic had when the route began to read them, which shows which ones are older.
 */
#pragma once

#include "source/kafka/partitions.h"

/* Of a partition that is starting. */
bool growth_lets_start(const struct partition *partition);

/* Looks at the topic of each partition that may not start yet. Returns false, with the reason, if one still
 * may not. Blocks. */
MUST_CHECK bool growth_survey(struct partitions *partitions, struct error *error);
