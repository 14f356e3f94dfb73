/* A message as it came from its source. A draft points to bytes that somebody else owns. A message from
 * message_new lives in one allocation and never changes, so it can be handed from thread to thread. */
#pragma once

#include "base/digest.h"

/* Tells one message from every other. It is the target's Idempotency-Key. */
struct identity {
    uint8_t bytes[16];
};

/* As a UUID is written, with hyphens. */
void identity_append_uuid(const struct identity *identity, struct buffer *out);

struct message {
    struct bytes key;     /* a record's key or a routing key; may be absent */
    struct bytes body;    /* absent in a tombstone */
    struct bytes headers; /* in the format of headers.h */
    struct bytes topic;   /* or the queue; never absent */
    int32_t partition;    /* -1 where the source has none */
    int64_t offset;       /* likewise */
    int64_t timestamp_ms; /* the producer's, since 1970; -1 if it gave none */

    struct bytes group; /* empty for "(no key)" */
    struct digest group_hash;
    struct bytes apparent_group; /* of a keyless message with no record key: see grouping_glimpse */
    struct identity identity;
    const char *refusal; /* why a person must see it before it is sent, or NULL */
    const char *reading; /* what ordering_read gave, or NULL */
    bool is_unwanted;    /* the route drops it; it has no group */

    struct bytes parts; /* absent unless it was split; it then has no body. See parts.h */
    int32_t part_count;
    int32_t unwanted_count; /* further parts, which the route drops */

    struct parsed_body *parsed; /* lent to a draft while stages read it, or NULL */
};

/* Copies `draft` and all that it points to. Release with free(). */
struct message *message_new(const struct message *draft);

/* The memory that it takes. */
size_t message_size(const struct message *message);
/* What it takes of the route's buffer. Reading, parking and draining each copy a message for a moment, so a
 * large one counts twice. */
size_t message_cost_bytes(const struct message *message);

/* Key, headers and body together, which is what `limits` measures. */
size_t message_stored_size(const struct message *message);

/* How many messages it becomes in the table. */
int64_t message_row_count(const struct message *message);

/* Whether a keyless message with the same key may be of this message's group. The key of a log's record is
 * taken to say so. A routing key is often the same for all messages, so it counts only if it has the group
 * among its words. siding._key_implies_group is the same rule. */
bool message_key_implies_group(const struct message *message);

/* Where it came from, for a log line: "orders/3@1207", the queue's name, or "orders.csv#12". */
void message_append_origin(const struct message *message, struct buffer *out);
