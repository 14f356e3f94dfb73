/* Finds out whether a queue's message ids can be trusted to tell one message from another. The queue's state
 * owns this, on the route's thread.
 *
 * Some producers use an entity's id as the message's. Two messages can then be equal in every byte, so a
 * receipt for the first would swallow the second, and a target would take their one idempotency key for a
 * repeat. The only sign of such a producer is an id that comes twice, so the recent ids are remembered, as
 * hashes. */
#pragma once

#include "base/bytes.h"
#include "core/hash_set.h"

enum {
    /* How many ids a route remembers at least, shared among its queues. A quarter of them outlast the
     * process. */
    MESSAGE_IDS_PER_ROUTE = 65536,
    /* A queue is trusted again after this many messages without a repeat. */
    MESSAGE_IDS_PROBATION = 1000000,
};

struct message_ids {
    struct hash_set seen;
    struct buffer settled; /* the hashes of the last settled messages, oldest first */
    uint32_t probation;    /* messages until the queue is trusted again; 0 while it is */
    bool has_unsaved;
    int64_t next_save_ms;
};

void message_ids_init(struct message_ids *ids, size_t queue_count);
void message_ids_deinit(struct message_ids *ids);

/* Notes a delivery's id, and returns whether it has come before. */
bool message_ids_read(struct message_ids *ids, uint64_t id_hash);
/* Only a settled message's id is saved: any other is expected to come again. */
void message_ids_settle(struct message_ids *ids, uint64_t id_hash);

/* Saving writes all the ids again, so the more there are, the less often it is due. */
bool message_ids_are_due(const struct message_ids *ids, int64_t now_ms);
void message_ids_save(struct message_ids *ids, struct buffer *out, int64_t now_ms);
/* Reads what message_ids_save wrote, up to the end. */
void message_ids_load(struct message_ids *ids, struct reader *saved);
