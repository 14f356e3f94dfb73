/* Makes the producer's messages. A group's order is that of their numbers. With an arrangement, they are
 * published in another order, some twice, and to any stream. */
#pragma once

#include "event.h"
#include "scenario.h"

enum {
    KEY_BYTES = 3
};

enum poison {
    POISON_NONE,
    POISON_REFUSED,   /* the source refuses it, so it must be parked untried */
    POISON_PERMANENT, /* until it is fixed */
    POISON_TRANSIENT, /* likewise */
    POISON_TIMES_OUT, /* until it is fixed or the storm ends */
    POISON_KEYLESS    /* its group cannot be read until it is fixed */
};

struct record {
    int group;
    int stream;
    int size;
    enum poison poison;
    bool is_unwanted;
};

struct traffic {
    struct record records[MESSAGES_MAX];
    int published;
    bool ids_repeat; /* a queue's producer uses the group's key as the message's id */
    struct digest group_hashes[GROUPS_MAX];
};

/* Whether the stages accept a parked message. They refuse a refused or keyless one until it has been fixed.
 */
bool traffic_is_readable(const struct world *world, const struct message *message);

void traffic_start(struct world *world);
/* A re-created log that ends just at the checkpoint's anchor is noticed with its next record. Publishes it.
 */
void traffic_nudge(struct world *world);

/* `variant` tells apart the deliveries of a message that has no id, and a fixed message from its original. */
struct identity traffic_identity(int number, uint16_t variant, bool fixed);
int traffic_number(const struct identity *identity);
/* For a delivery. If the core fails to apply it to a twin, that passes for the earlier message, and is lost.
 */
uint64_t traffic_nonce(struct world *world, int number);
uint64_t traffic_id_hash(const struct world *world, int number);
bool traffic_is_fixed(const struct identity *identity);
bool traffic_is_keyless(const struct world *world, const struct identity *identity);
int traffic_group(const struct digest *group_hash);
/* Only a run with keyless messages has keys. Each is "k." and the name of its group. */
struct bytes traffic_key(int group);
/* The letter that is the name of a group other than (no key). It is also a string. */
struct bytes traffic_group_key(int number);

/* The message as the table returns it. */
struct message *traffic_message(const struct world *world, struct identity identity, int size);
/* The message as a source reads it. */
struct message *traffic_read(struct world *world, int number, int64_t offset);
