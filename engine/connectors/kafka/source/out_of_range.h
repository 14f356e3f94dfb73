/* This module deals with a log that lacks the wanted offset, because it starts later, was cut short or was
 * replaced.
 *
 * librdkafka is given only absolute offsets, and never left to look one up. It repeats a lookup that a new
 * assignment has outdated, and applies the answer to that assignment, which sends the partition back. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* Notes the error with which librdkafka stops fetching `partition` at `offset`. That is negative if the
 * leader's epoch shows that the log was cut short. */
void out_of_range_note(struct partitions *partitions, struct partition *partition, int64_t offset);

/* Moves each such partition to the start of its log, and reports an incident if that passes over records that
 * the route had not finished with. Blocks. Call it before fetching_assign. */
MUST_CHECK bool out_of_range_resolve(struct partitions *partitions, struct error *error);
