/* This module decides where a partition starts: at its checkpoint, or at an offset that a person has set. If
 * the group's offset shows that the database has gone back in time, the surviving checkpoint counts. */
#pragma once

#include "connectors/kafka/source/partitions.h"

/* Asks for the committed offsets of the partitions that need them. Blocks. */
MUST_CHECK bool starting_ask(struct partitions *partitions, struct error *error);
/* Starts those for which everything is known. */
MUST_CHECK bool starting_finish(struct partitions *partitions, struct error *error);
