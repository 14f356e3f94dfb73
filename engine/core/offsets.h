/* The checkpoint of a Kafka partition: every offset below `next` is settled, except those listed.
 * Offsets are never taken to be contiguous, since compaction and transactions leave gaps.
 *
 * Stored as: format (1 byte), epoch (8), fingerprint (8), then varints: next, anchor + 1, and each
 * unsettled offset as its distance from the one before.
 */
#pragma once

#include "base/memory.h"
#include "message/message.h"

/* The record at which reading starts again. If another record has its offset, the topic was re-created. */
struct anchor {
    int64_t offset; /* -1: none */
    uint64_t fingerprint;
};

struct offsets {
    uint64_t epoch; /* changes when the consumer group is reset; 0: there is no checkpoint */
    int64_t next;
    struct anchor anchor;        /* the last record read, or the inherited one */
    int64_t read_next;           /* one past the last record read by this holder; -1 before the first */
    ARRAY_OF(int64_t) inherited; /* unsettled offsets of the previous holder, rising */
    size_t inherited_passed;     /* how many of them reading has reached */
};

enum offsets_verdict {
    OFFSETS_NEW,       /* to be delivered */
    OFFSETS_SETTLED,   /* delivered or parked before */
    OFFSETS_BACKWARDS, /* the log went back while it was being read: start again, to find out why */
    OFFSETS_FOREIGN,   /* this is not the log that the checkpoint describes */
};

/* Forgets everything, and starts at `next`. The struct must be zeroed or in use. */
void offsets_restart(struct offsets *offsets, uint64_t epoch, int64_t next);
/* An absent value gives no checkpoint. Returns false if the bytes are damaged. */
MUST_CHECK bool offsets_load(struct offsets *offsets, struct bytes stored);
void offsets_deinit(struct offsets *offsets);

/* Where a new holder starts to read. */
int64_t offsets_read_from(const struct offsets *offsets);
/* Of a checkpoint that has just been loaded. */
int64_t offsets_first_unsettled(const struct offsets *offsets);
enum offsets_verdict offsets_read(struct offsets *offsets, const struct message *message);
/* The end of the log was reached at `end`. OFFSETS_NEW means that the checkpoint has changed. */
enum offsets_verdict offsets_reach_end(struct offsets *offsets, int64_t end);
void offsets_settle(struct offsets *offsets, int64_t offset);

/* Writes a checkpoint: begin, add for each unsettled message in hand until it returns false, then end. */
struct offsets_writer {
    const struct offsets *offsets;
    struct buffer *out;
    int64_t previous;
    size_t listed;
    int64_t first_unsettled; /* what the consumer group should have as its committed offset */
};

/* `oldest` is the first unsettled message in hand, or NULL. */
struct offsets_writer offsets_write_begin(const struct offsets *offsets, const struct message *oldest,
                                          struct buffer *out);
bool offsets_write_add(struct offsets_writer *writer, int64_t offset);
void offsets_write_end(struct offsets_writer *writer);

/* A place in a partition, as the checkpoint or the consumer group has it. */
struct start {
    uint64_t epoch; /* 0: no checkpoint, or an offset that Siding did not stamp */
    int64_t offset; /* -1: nothing committed */
};

/* Chooses between the checkpoint and the group's committed offset. `fresh_epoch` is a random number. If the
 * result has it and something was committed, the caller must stamp that offset before it reads. */
struct start offsets_choose_start(struct start checkpoint, struct start committed, uint64_t fresh_epoch);
