/* Reads what Spring Kafka writes into the headers of a dead letter. Its retry topics write `kafka_original-*`
 * and `kafka_exception-*`, and its recoverer writes the same names after `kafka_dlt-`. The module keeps no
 * state, and runs on the thread of `siding import`. */
#pragma once

#include "source/adapter.h"

/* Passes the record to `take` as the message that it was before it failed. Each hop may have added an origin.
 * The first whose topic is among `topics` counts, or else the first of all. */
MUST_CHECK bool spring_pass_on(const struct message *record, const struct names *topics, scan_fn *take,
                               void *context, struct error *error);
