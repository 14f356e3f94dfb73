/* What Spring Kafka writes into the headers of a dead letter: `kafka_original-*` and `kafka_exception-*` from
 * retry topics, and the same after `kafka_dlt-` from its recoverer. Results point into `headers`. */
#pragma once

#include "base/bytes.h"

struct spring_origin {
    struct bytes topic;
    int32_t partition;
    int64_t offset;
    int64_t timestamp_ms; /* -1 if it is not given */
};

/* Each hop may add an origin. This is the first whose topic is among `topics`, or else the first of all.
 * Returns false if there is none, or if it is incomplete or malformed. */
bool spring_find_origin(struct bytes headers, char *const *topics, size_t topic_count,
                        struct spring_origin *origin);

/* The group that failed first. Absent after a failure to deserialise. */
struct bytes spring_consumer_group(struct bytes headers);

/* Appends the last failure as "CLASS: MESSAGE", without Spring's own wrapping, or nothing if none is named.
 * Returns its stack trace, which may be absent. */
struct bytes spring_append_failure(struct bytes headers, struct buffer *out);

/* Appends the headers that the record had before Spring added its own. */
void spring_append_own_headers(struct bytes headers, struct buffer *out);
