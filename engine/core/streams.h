/* A stream is a partition or a queue, with its lease and its unsettled messages. The sequencer owns the
 * streams, on the route's thread. This header is private to the sequencer's files. */
#pragma once

#include "base/list.h"
#include "core/queues.h"

struct item;

enum stream_phase {
    PHASE_OFFERED,  /* the lease is not ours yet */
    PHASE_STARTING, /* the source is finding its place */
    PHASE_RUNNING,
    PHASE_FINISHING, /* a queue at a stop: sends nothing, and reads what the broker has on its way */
    PHASE_CLOSING,   /* waits for its open requests */
    PHASE_RELEASING  /* its last step is under way */
};

/* A queue's state in PHASE_FINISHING. */
struct finishing {
    bool has_left_one;  /* a message goes back to the broker, so all later ones must too */
    int64_t request;    /* the number of the last COMMAND_FINISH */
    bool has_asked;     /* That command has been sent, and nothing has been settled since. */
    int64_t give_up_ms; /* when to stop waiting for a broker that sends nothing, or too much */
    bool has_given_up;  /* The broker may then lack acks, so the queue stays marked as in use. */
};

struct stream {
    struct list link;
    uint64_t id;
    char *name;
    enum stream_phase phase;
    bool revoked; /* The source took it away, or a stop came during its acquire. */
    bool halt_reported;
    bool has_run;
    bool is_vouched_for; /* a binding step has followed its acquire */
    char *halt_reason;
    int64_t due_ms; /* of the next acquire or renewal */
    int64_t lease_until_ms;
    int64_t in_step;   /* the last step that it was part of, */
    size_t step_index; /* and its place there */

    struct list items; /* unsettled, in the order of arrival */
    size_t count;
    size_t sending;
    bool dirty;    /* the stored checkpoint is behind */
    size_t listed; /* unsettled offsets in the last checkpoint */
    struct offsets offsets;
    struct queue_state queue;
    struct finishing finishing;
    int64_t dropped; /* unwanted messages that were settled since the last step */

    struct read_mark pending_mark; /* waits for the messages before it to be settled */
    struct item *before_mark;      /* the last of those that is still unsettled, or NULL */
    struct read_mark written_mark; /* waits for the open step to commit */
    struct read_mark ripe_mark;
};

/* Takes the item out of its stream and into the next checkpoint. */
void stream_settle(struct sequencer *sequencer, struct item *item);
/* Closes the stream because the process is stopping. */
void stream_stop(struct sequencer *sequencer, struct stream *stream);
void stream_free(struct sequencer *sequencer, struct stream *stream);
bool stream_may_acquire(const struct sequencer *sequencer, const struct stream *stream);
void stream_write(struct sequencer *sequencer, struct stream *stream, struct step_stream *entry);
void stream_apply(struct sequencer *sequencer, struct step_stream *entry, const struct stream_result *result,
                  int64_t sent_ms);
