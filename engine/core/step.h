/* A step is the subscriber's one kind of transaction, as plain data. The sequencer builds and owns it, and
 * the store carries it out, both on the route's thread. When its outcome is unknown, the store sends the same
 * step again until it has an answer. */
#pragma once

#include "base/memory.h"
#include "core/flow_control.h"
#include "core/receipts.h"
#include "core/retry.h"

enum step_intent {
    STEP_ACQUIRE,
    STEP_RENEW,
    STEP_RELEASE
};

struct tags {
    uint64_t *items;
    size_t count;
    size_t capacity;
};

struct step_stream {
    const char *name;
    enum step_intent intent;
    struct buffer checkpoint; /* empty: as it was */
    bool is_in_use;      /* with a queue's checkpoint: the broker may have a subscription after the step */
    bool awaits_returns; /* see sequencer_await_returns */
    const char *halt_reason; /* with a release: nobody may acquire it until the route is reset */
    struct buffer receipts;
    struct forgetting forget;
    int64_t dropped; /* unwanted messages that this checkpoint is the first to cover */

    /* For the sequencer, once the step has applied. */
    struct stream *stream;
    struct tags acks;
    int64_t commit_offset;
};

struct step_park {
    struct message *message;
    struct failure *failure; /* NULL if it only has to wait */
    size_t stream;           /* index into the step's streams */
    bool lent;               /* its request is still open, and a later step brings the outcome */
    bool is_spread; /* its group was pending in two partitions at once, or a queue has reordered it */
};

struct step_loan {
    struct identity identity;
    struct failure *failure; /* NULL: delivered */
};

/* A message whose request is open, or may be started before the next step is answered. */
struct step_clearance {
    struct digest group_hash;
    struct identity identity;
    uint32_t topic_tag; /* a hash of its topic */
    int32_t partition;
};

/* A doubt is a try whose fate is unknown, for which the group's other messages wait. A loan's doubt ends when
 * its outcome is reported. */
struct step_doubt {
    struct digest group_hash;
    struct identity identity;
    int64_t wait_ms;
};

struct step {
    int64_t number;
    int64_t fence_ms;
    int64_t doubt_ms; /* retry.doubt_wait */
    bool blocks_spread;
    ARRAY_OF(struct step_stream) streams;
    ARRAY_OF(struct step_park) parks; /* each group's in order */
    ARRAY_OF(struct step_loan) loans;
    ARRAY_OF(struct digest) look_ups;
    /* For each look-up, this is the hash of the key that would tie its head to a keyless message. */
    ARRAY_OF(struct digest) look_up_keys;
    ARRAY_OF(struct step_doubt) doubts;
    /* This replaces the list of the process's last step. If the process dies, these are tries in doubt. */
    ARRAY_OF(struct step_clearance) cleared;
    bool writes_cleared; /* false if both lists are empty */
    /* No later step would make up for its loss in a failover, so the store must notice that loss. */
    bool is_binding;
};

enum stream_status {
    STREAM_OWNED,     /* the step applied to it */
    STREAM_RESET,     /* likewise, and it must be acquired anew because the route was reset */
    STREAM_ELSEWHERE, /* another process has it, or may still be sending from it */
    STREAM_HALTED,
};

struct stream_result {
    enum stream_status status;
    /* After an acquire. */
    struct bytes checkpoint;
    struct bytes receipts;
    const char *halt_reason;
    int32_t resets;    /* how often the route has been reset */
    bool may_be_stale; /* The database has gone back in time, and may have lost later checkpoints. */
};

/* Borrowed for the length of the call that passes it. */
struct step_result {
    int64_t sent_ms;                     /* when the attempt that was answered began */
    const struct stream_result *streams; /* one for each of the step's */
    const bool *parked;                  /* one for each look-up: it must go to the table */
    enum suspension suspension;
    /* One for each look-up, or NULL: another process has cleared the group in another partition. */
    const bool *spread;
    /* It came over a new connection, so the database may have lost earlier steps that were not binding. */
    bool follows_break;
};
