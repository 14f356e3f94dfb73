/* Checks that a partition's log is still the one that was read. An unclean leader election cuts a log short
 * and gives its offsets to new records, and so does a topic that is deleted and created again.
 *
 * The sequencer compares the checkpoint's two anchors with the records at their offsets. This file notices an
 * anchor that has no record at all. It also reads the last record again whenever the log could have changed
 * unseen under a running route: after a new connection, a new leader, or a time without news.
 *
 * A log may also lack the wanted offset, because it starts later, was cut short or was replaced. librdkafka
 * is given only absolute offsets, and never left to look one up. It repeats a lookup that a new assignment
 * has outdated, and applies the answer to that assignment, which sends the partition back. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* Call it once `group_has_offset` is set. */
void continuity_begin(struct partition *partition, const struct start *start);

/* Has each partition's last record fetched again before any other is taken. */
void continuity_recheck_all(struct partitions *partitions);

/* Each returns whether to pass the record, or the end of the log, on to the subscriber. */
bool continuity_admits(struct partitions *partitions, struct partition *partition, struct anchor record,
                       int32_t broker_id);
bool continuity_admits_end(struct partitions *partitions, struct partition *partition, int64_t end);

/* Notes the error with which librdkafka stops fetching `partition` at `offset`. That is negative if the
 * leader's epoch shows that the log was cut short. */
void continuity_note_out_of_range(struct partitions *partitions, struct partition *partition, int64_t offset);
/* Moves each such partition to the start of its log, and reports an incident if that passes over records that
 * the route had not finished with. Blocks. Call it before fetching_assign. */
MUST_CHECK bool continuity_resolve_out_of_range(struct partitions *partitions, struct error *error);
