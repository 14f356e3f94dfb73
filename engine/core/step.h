/* A step: the subscriber's one transaction, as plain data. The sequencer builds it, the store carries it out.
 * When its outcome is unknown, the store sends the same step again until it has an answer. */
#pragma once

#include "base/memory.h"
#include "core/gate.h"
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
    const char *halt_reason;  /* with a release: nobody may acquire it until the route is reset */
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
};

struct step_loan {
    struct identity identity;
    struct failure *failure; /* NULL: delivered */
};

struct step {
    int64_t number;
    int64_t hold_ms;
    ARRAY_OF(struct step_stream) streams;
    ARRAY_OF(struct step_park) parks; /* each group's in order */
    ARRAY_OF(struct step_loan) loans;
    ARRAY_OF(struct digest) look_ups;
};

enum stream_status {
    STREAM_HELD,      /* the step applied to it */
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
    int32_t resets; /* how often the route has been reset */
};

/* Borrowed for the length of the call that passes it. */
struct step_result {
    int64_t sent_ms;                     /* when the attempt that was answered began */
    const struct stream_result *streams; /* one for each of the step's */
    const bool *parked;                  /* one for each look-up: parked or held */
    enum closure closure;
};
