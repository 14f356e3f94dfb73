/* Where a partition starts: at its checkpoint, at an offset that a person has set, or, if the consumer
 * group's offset shows that the database has gone back in time, at what has survived of its checkpoints. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* For COMMAND_START. */
void starting_begin(struct partition *partition, const struct stream_command *command);

/* Asks for the committed offsets of the partitions that need them. Blocks. */
MUST_CHECK bool starting_ask(struct partitions *partitions, struct error *error);
/* Starts those for which everything is known. */
MUST_CHECK bool starting_finish(struct partitions *partitions, struct error *error);
