/* Tells librdkafka which partitions to fetch, and from where.
 *
 * A partition's place is only ever set by a new assignment with explicit offsets, because seeking has faults
 * that skip or repeat records. Turns are taken by pausing. A pause discards what librdkafka has fetched ahead
 * for the partition, and fetching resumes after the last record that was taken from its queue. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* Makes a new assignment if one is needed. That discards all that librdkafka has fetched ahead. */
MUST_CHECK bool fetching_assign(struct partitions *partitions, struct error *error);
/* Makes a new plan of turns, and pauses and resumes partitions to match it. */
void fetching_steer(struct partitions *partitions);

/* Stops reading the partition until INTERRUPTION_MOVED. What has been fetched for the others is kept. */
void fetching_set_waiting(struct partitions *partitions, struct partition *partition);

/* Makes the fetchers look at once for partitions that have room. Does not wait. */
void fetching_wake(struct partitions *partitions);
