/* The checkpoint of a log's partition: every offset below `next` is settled, except those listed.
 * Offsets are never taken to be contiguous, since compaction and transactions leave gaps.
 *
 * It is stored in five parts. Numbers with no size are varints, and format 1 lacks parts 2 and 4.
 *   1. The format (1 byte), the epoch (8) and the anchor's fingerprint (8).
 *   2. The growth, which siding._growth_of reads too: older_count (4), until_ms (8) and is_over (1).
 *   3. next, and the anchor's offset + 1.
 *   4. The newest record's fingerprint (8) and its offset + 1, then the rest of the lineage: version,
 *      epoch_from, origin + 1, partition_count and is_floating (1 byte).
 *   5. Each unsettled offset, as its distance from the one before.
 * siding.reset sets a checkpoint aside by putting the byte OFFSETS_SET_ASIDE before it.
 */
#pragma once

#include "base/memory.h"
#include "message/message.h"

/* A record that has been read. If another record has its offset, the log was cut short or replaced. */
struct anchor {
    int64_t offset; /* -1: none */
    uint64_t fingerprint;
};

struct anchor anchor_of(const struct message *message);

/* This describes a partition that was added while the route was reading its topic. It is all zero for any
 * other. */
struct growth {
    int32_t older_count; /* keys may move here from the partitions with lower numbers than this */
    int64_t until_ms;    /* since 1970: when keys will have stopped moving, or else when the wait ended */
    bool is_over;        /* the older partitions have settled all that they held once keys had stopped */
};

/* A lineage says where a checkpoint comes from. The consumer group's offset carries a copy, so that the
 * broker can show that the database has lost checkpoints, and from where the partition must then be read. */
struct lineage {
    uint64_t version;        /* counts the checkpoints that were written; 0 in one of format 1 */
    int64_t epoch_from;      /* the offset at which the epoch began */
    int64_t origin;          /* the lowest offset read since the last siding.reset; -1 until one is known */
    int32_t partition_count; /* of the topic, when the route began to read this partition; 0 if unknown */
    bool
        is_floating; /* Nothing has been read yet, so a log that starts later than `next` has lost nothing. */
    struct growth growth;
};

enum {
    OFFSETS_SET_ASIDE = 3
};

/* What is remembered of a checkpoint that a reset has set aside. It is all zero if there is none. */
struct former_checkpoint {
    uint64_t epoch;
    uint64_t version;
    int64_t first_unsettled;
};

struct offsets {
    uint64_t epoch; /* changes when the consumer group is reset; 0: there is no checkpoint */
    int64_t next;
    struct anchor anchor; /* the last record read, or the inherited one */
    struct anchor newest; /* the highest record that any owner has read */
    struct lineage lineage;
    struct former_checkpoint former;
    int64_t read_next;           /* one past the last record read by this owner; -1 before the first */
    ARRAY_OF(int64_t) inherited; /* unsettled offsets of the previous owner, rising */
    size_t inherited_passed;     /* how many of them reading has reached */
};

enum offsets_verdict {
    OFFSETS_NEW,       /* to be delivered */
    OFFSETS_SETTLED,   /* delivered or parked before */
    OFFSETS_BACKWARDS, /* the log went back while it was being read: start again, to find out why */
    OFFSETS_FOREIGN,   /* this is not the log that the checkpoint describes */
};

/* The source gives this in place of the log's end when it finds that the log is not the one that was being
 * read. */
enum {
    OFFSETS_END_FOREIGN = -1
};

/* Forgets everything but the lineage, and starts at `next`. The struct must be zeroed or in use. */
void offsets_restart(struct offsets *offsets, uint64_t epoch, int64_t next);
/* Makes it a checkpoint with nothing settled, which starts wherever the log does. */
void offsets_forget(struct offsets *offsets);
/* An absent value gives no checkpoint, and so does one that was set aside. Returns false if the bytes are
 * damaged. */
MUST_CHECK bool offsets_load(struct offsets *offsets, struct bytes stored);
void offsets_deinit(struct offsets *offsets);

/* Where a new owner starts to read. */
int64_t offsets_read_from(const struct offsets *offsets);
/* This is valid only for a checkpoint that has just been loaded. */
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

/* `oldest` is the first unsettled message in hand, or NULL. Each checkpoint written is a new version. */
struct offsets_writer offsets_write_begin(struct offsets *offsets, const struct message *oldest,
                                          struct buffer *out);
bool offsets_write_add(struct offsets_writer *writer, int64_t offset);
void offsets_write_end(struct offsets_writer *writer);

/* A place in a partition, as the checkpoint or the consumer group has it. */
struct start {
    uint64_t epoch;         /* 0: no checkpoint, or an offset that Siding did not stamp */
    int64_t offset;         /* -1: nothing committed */
    struct lineage lineage; /* a committed offset has one only if it mirrors a checkpoint */
    int32_t resets;         /* how often the route had been reset; the source fills this in */

    /* These are not committed. */
    int64_t first_unsettled;
    struct anchor anchor;
    struct anchor newest;
    struct former_checkpoint former;
};

/* Where a checkpoint that has just been loaded would start. */
struct start offsets_to_start(const struct offsets *offsets);
/* Takes what offsets_choose_start chose. */
void offsets_start(struct offsets *offsets, struct start start);
/* What to commit to the consumer group, once the last checkpoint written is in the database. */
struct start offsets_mirror(const struct offsets *offsets, int64_t first_unsettled);

/* Whether the committed offset mirrors a checkpoint, or follows a reset, that the database no longer has. */
bool offsets_is_rewound(const struct start *checkpoint, const struct start *committed);

/* Chooses between the checkpoint and the group's committed offset. `fresh_epoch` is a random number. If the
 * committed offset has no epoch, the caller must stamp it with the result's before it reads. */
struct start offsets_choose_start(const struct start *checkpoint, const struct start *committed,
                                  uint64_t fresh_epoch);
