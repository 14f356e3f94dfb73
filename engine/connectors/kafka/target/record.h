/* This makes the Kafka record that a message becomes. The target owns one, and reuses it for each send. */
#pragma once

#include "connectors/kafka/target/settings.h"
#include "core/send.h"

/* It starts zeroed, and borrows from the message. */
struct record {
    struct buffer topic;
    struct bytes key;       /* may be absent */
    struct bytes value;     /* absent in a tombstone */
    struct bytes placement; /* what is hashed to choose the partition; never absent */
    int64_t timestamp_ms;   /* 0: the time of sending */
    struct buffer headers;  /* in the format of headers.h, with no properties */
    struct buffer made_key;
};

/* If the message can never be sent as it is, appends to `reason` why, quoting nothing from it. */
MUST_CHECK bool record_fill(struct record *record, const struct kafka_target_settings *kafka,
                            const char *route_name, const struct send *send, struct buffer *reason);
void record_deinit(struct record *record);
