/* A stamp is the text that Siding commits with an offset. Kafka's tools commit none, which shows a reset.
 *
 * A reset that Siding has adopted has the short form, and the mirror of a checkpoint the long one:
 *
 *   siding:EPOCH
 *   siding:EPOCH:ROUTE:RESETS:VERSION:EPOCH_FROM:ORIGIN:PARTITIONS:OLDER_COUNT:UNTIL:IS_OVER
 *
 * The numbers are hexadecimal, and ORIGIN is one more than the offset. Release 0.1.0 wrote the short form for
 * both purposes. */
#pragma once

#include "core/offsets.h"

#include <librdkafka/rdkafka.h>

struct stamped_offset {
    struct start start; /* its epoch is 0 if the offset has no stamp, or has that of another route */
    bool is_of_another_route;
};

/* What stands for a route in its stamps. */
uint64_t stamp_route(const char *identity_name);

/* Sets the entry's offset and metadata. A start without a version gets the short form. */
void stamp_write(rd_kafka_topic_partition_t *entry, uint64_t route, const struct start *start);
struct stamped_offset stamp_read(const rd_kafka_topic_partition_t *entry, uint64_t route);
