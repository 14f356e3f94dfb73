/* Checks that a partition's log is still the one that was read. An unclean leader election cuts a log short
 * and gives its offsets to new records, and so does a topic that is deleted and created again.
 *
 * The sequencer compares the checkpoint's two anchors with the records at their offsets. This file notices an
 * anchor that has no record at all. It also reads the last record again whenever the log could have changed
 * unseen under a running route: after a new connection, a new leader, or a time without news. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* Call it once `group_has_offset` is set. */
void continuity_begin(struct partition *partition, const struct start *start);

/* Has the last record fetched again before any other is taken. */
void continuity_recheck(struct partitions *partitions, struct partition *partition);
void continuity_recheck_all(struct partitions *partitions);

/* Each returns whether to pass the record, or the end of the log, on to the subscriber. */
bool continuity_admits(struct partitions *partitions, struct partition *partition, struct anchor record,
                       int32_t broker_id);
bool continuity_admits_end(struct partitions *partitions, struct partition *partition, int64_t end);

/* Takes the two ends of the log as its leader reports them. Returns false if it has been cut short. */
bool continuity_admits_range(struct partitions *partitions, struct partition *partition, int64_t first,
                             int64_t end);
