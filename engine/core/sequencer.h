/* The sequencer makes the subscriber's decisions for one route: lanes, leases, checkpoints and spilling. It
 * runs on the route's thread, owns the messages that it is given, and borrows flow control.
 *
 * It does no I/O and reads no clock: its time is that of the last call of flow_tick. The caller passes events
 * in, then asks for what to do (steps, commands for the source, and through dispatch.h sends) until there is
 * nothing more. */
#pragma once

#include "core/offsets.h"
#include "core/send.h"
#include "core/step.h"

struct sequencer;

enum stream_kind {
    STREAM_LOG,
    STREAM_QUEUE
};

/* How a route's streams behave. */
struct stream_traits {
    enum stream_kind kind;
    int32_t prefetch;      /* queues only */
    int64_t ack_within_ms; /* likewise */
};

struct sequencer *sequencer_new(struct flow_control *flow, struct stream_traits traits);
void sequencer_free(struct sequencer *sequencer);

/* Events from the source. It gives each offer a new id, and events for an id that has closed are ignored. */

void sequencer_offer(struct sequencer *sequencer, uint64_t stream_id, const char *name);
/* Reading has begun. For a log, `start` is what offsets_choose_start chose. For a queue, its offset is the
 * prefetch in use. */
void sequencer_started(struct sequencer *sequencer, uint64_t stream_id, struct start start);
/* An added partition has stopped waiting for the older ones, which its checkpoint must say. */
void sequencer_level(struct sequencer *sequencer, uint64_t stream_id, struct growth growth);
/* The stream was taken away, or its connection is lost. */
void sequencer_revoke(struct sequencer *sequencer, uint64_t stream_id);
/* Says whether a queue may still hand out returned messages that belong before those which it has delivered.
 * While it may, no drain sends what the route parks. An owner that is cut off leaves that to its successor.
 */
void sequencer_await_returns(struct sequencer *sequencer, uint64_t stream_id, bool awaits_returns);
/* See receipts_confirm. */
void sequencer_confirmed(struct sequencer *sequencer, uint64_t stream_id, int64_t step);

/* Evidence that a stream is being read. The broker has answered for it without a break since `since_ms`, and
 * every message that it had at `through_ms` was delivered before this mark. */
struct read_mark {
    int64_t since_ms;
    int64_t through_ms; /* 0: there is no mark */
};

struct delivery {
    uint64_t stream_id;
    struct message *message; /* NULL: no message, but the log ends at `end_offset` */
    int64_t end_offset;
    struct read_mark mark; /* if there is one, the delivery brings nothing else */

    /* Queues only. A delivery with neither a message nor a mark says that the broker has sent all that it
     * will for now. Its tag is then the number of the COMMAND_FINISH that it answers, or 0. */
    uint64_t tag; /* what to acknowledge */
    bool redelivered;
    bool may_be_early; /* its priority may have taken it past messages that were handed back */
    bool is_counted;   /* it was handed back before, to a queue that counts this and may drop it for that */
    bool is_overtaken; /* later messages of its group may have come before it, so the whole group must stop */
    bool recognisable; /* it has an id, so its identity would be the same on a redelivery */
    uint64_t id_hash;  /* of that id and the group */
    uint64_t nonce;    /* differs from every other delivery's */
    bool is_unread;    /* with an answer to COMMAND_FINISH: this owner has never subscribed */
    uint32_t left_count; /* with that answer too: the queue will keep at least this many messages */
    int64_t waited_ms;   /* how long it waited in the source for room */
};

/* Whether to pass in the next delivery now. */
bool sequencer_wants_delivery(const struct sequencer *sequencer);
/* Takes the message. */
void sequencer_receive(struct sequencer *sequencer, const struct delivery *delivery);

/* Gives the name of the stream at `index`, and its newest mark whose earlier messages have all been settled
 * by a committed step. The mark is zeroed unless the stream is being read. Returns false past the last
 * stream. */
bool sequencer_read_mark(const struct sequencer *sequencer, size_t index, const char **stream_name,
                         struct read_mark *mark);

/* Commands for the source. */

enum command_kind {
    COMMAND_START, /* the lease is ours: read from `start`; for a queue, its offset is the highest prefetch */
    COMMAND_SETTLE, /* a step has committed: acknowledge `acks`, or commit `start` */
    COMMAND_FINISH, /* for a queue: subscribe no more, and answer once the acks so far have had their effect
                     */
    COMMAND_CLOSE,  /* the id is finished; offer the stream again if it is still ours */
    COMMAND_HALTED, /* for the log: the stream waits for a reset, because of `reason` */
};

struct stream_command {
    enum command_kind kind;
    uint64_t stream_id;
    struct start start;     /* an offset of -1: nothing to commit */
    int32_t resets;         /* with a start: how often the route has been reset */
    int64_t lease_until_ms; /* a queue must not be subscribed to after this */
    bool was_cut_off;       /* with a start: the queue's last owner did not leave in good order */
    bool awaits_returns;    /* with a start: it was cut off during sequencer_await_returns */
    uint32_t left_count;    /* with a start: the queue's length after an orderly stop, at least */
    bool may_subscribe;     /* with a settling: the queue is marked as in use */
    bool keeps_failing;     /* with a start: so many owners have failed to read the queue that it must halt */
    bool acks_are_urgent;   /* with a settling: some have no receipt, so their messages would be sent again */
    bool ids_repeat;        /* with a settling: the queue's message ids have just been found to repeat */
    bool may_rewind;        /* with a settling: what a cut-off owner left cannot be recognised, and is sent */
    int64_t step;           /* the number of the step, or of the COMMAND_FINISH */
    struct tags acks;       /* the receiver frees `acks.items` and `reason` */
    char *reason;
};

bool sequencer_next_command(struct sequencer *sequencer, struct stream_command *command);

/* Steps. One is open at a time; it stays valid until sequencer_step_done. */

const struct step *sequencer_next_step(struct sequencer *sequencer);
void sequencer_step_done(struct sequencer *sequencer, const struct step_result *result);

/* These two are for dispatch.h. */

bool sequencer_next_send(struct sequencer *sequencer, struct send *send);
/* Returns what the failure means, until the next call into the sequencer, or NULL after a success. */
const struct failure *sequencer_sent(struct sequencer *sequencer, const struct send *send,
                                     const struct outcome *outcome);

/* When to ask again, should no event come. Valid once sequencer_next_step has returned NULL. */
int64_t sequencer_next_wake_ms(const struct sequencer *sequencer);

/* Starts nothing more. Requests under way finish, and every stream is checkpointed and released. */
void sequencer_stop(struct sequencer *sequencer);
bool sequencer_has_stopped(const struct sequencer *sequencer);
/* Whether a stop is waiting for a queue's broker, while the database has answered all that it was asked. */
bool sequencer_waits_for_broker(const struct sequencer *sequencer);

/* Counts the buffered messages that are not yet settled. */
size_t sequencer_unsettled_count(const struct sequencer *sequencer);
