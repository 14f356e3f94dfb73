#include "core/offsets.h"

#include "base/numbers.h"

#include <string.h>

enum {
    FORMAT_WITHOUT_LINEAGE = 1,
    FORMAT = 2
};

static const struct anchor NO_ANCHOR = {.offset = -1};

struct anchor anchor_of(const struct message *message)
{
    struct reader identity = {.rest = {message->identity.bytes, sizeof message->identity.bytes}};
    return (struct anchor){message->offset, reader_u64(&identity)};
}

void offsets_deinit(struct offsets *offsets)
{
    free(offsets->inherited.items);
    memset(offsets, 0, sizeof *offsets);
}

void offsets_restart(struct offsets *offsets, uint64_t epoch, int64_t next)
{
    struct lineage lineage = offsets->lineage;
    offsets_deinit(offsets);
    offsets->epoch = epoch;
    offsets->next = next;
    offsets->anchor = offsets->newest = NO_ANCHOR;
    offsets->lineage = lineage;
    offsets->read_next = -1;
}

void offsets_forget(struct offsets *offsets)
{
    offsets_restart(offsets, offsets->epoch, 0);
    offsets->lineage.epoch_from = 0;
    offsets->lineage.origin = -1;
    offsets->lineage.is_floating = true;
}

static int64_t read_number(struct reader *reader, int64_t limit)
{
    uint64_t number = reader_varint(reader);
    reader->failed |= number >= (uint64_t)limit;
    return reader->failed ? 0 : (int64_t)number;
}

static void load_growth(struct growth *growth, struct reader *reader)
{
    uint32_t older_count = reader_u32(reader);
    uint64_t until_ms = reader_u64(reader);
    bool is_over = reader_byte(reader) != 0;
    reader->failed |= older_count >= INT32_MAX || until_ms >= INT64_MAX;
    if (!reader->failed)
        *growth = (struct growth){(int32_t)older_count, (int64_t)until_ms, is_over};
}

static void write_growth(const struct growth *growth, struct buffer *out)
{
    buffer_append_u32(out, (uint32_t)growth->older_count);
    buffer_append_u64(out, (uint64_t)growth->until_ms);
    buffer_append_byte(out, growth->is_over);
}

static void load_lineage(struct offsets *offsets, struct reader *reader)
{
    offsets->newest.fingerprint = reader_u64(reader);
    offsets->newest.offset = read_number(reader, INT64_MAX) - 1;
    struct lineage *lineage = &offsets->lineage;
    lineage->version = reader_varint(reader);
    lineage->epoch_from = read_number(reader, INT64_MAX);
    lineage->origin = read_number(reader, INT64_MAX) - 1;
    lineage->partition_count = (int32_t)read_number(reader, INT32_MAX);
    lineage->is_floating = reader_byte(reader) != 0;
}

static void write_lineage(const struct offsets *offsets, struct buffer *out)
{
    buffer_append_u64(out, offsets->newest.fingerprint);
    buffer_append_varint(out, (uint64_t)(offsets->newest.offset + 1));
    const struct lineage *lineage = &offsets->lineage;
    buffer_append_varint(out, lineage->version);
    buffer_append_varint(out, (uint64_t)lineage->epoch_from);
    buffer_append_varint(out, (uint64_t)(lineage->origin + 1));
    buffer_append_varint(out, (uint64_t)lineage->partition_count);
    buffer_append_byte(out, lineage->is_floating);
}

/* Format 1 does not say where reading began, so the route counts as having read from offset 0. */
static void assume_lineage(struct offsets *offsets)
{
    if (offsets->next == 0 && offsets->anchor.offset < 0)
        offsets_forget(offsets);
    else
        offsets->lineage.epoch_from = offsets_read_from(offsets);
}

static bool load_unsettled(struct offsets *offsets, struct reader *reader)
{
    for (int64_t previous = -1; reader->rest.size > 0;) {
        uint64_t distance = reader_varint(reader);
        if (reader->failed || distance == 0 || distance >= (uint64_t)(offsets->next - previous))
            return false;
        previous += (int64_t)distance;
        *ARRAY_PUSH(offsets->inherited) = previous;
    }
    return true;
}

static bool load(struct offsets *offsets, struct bytes stored)
{
    struct reader reader = {.rest = stored};
    uint8_t format = reader_byte(&reader);
    offsets->epoch = reader_u64(&reader);
    offsets->anchor.fingerprint = reader_u64(&reader);
    if (format == FORMAT)
        load_growth(&offsets->lineage.growth, &reader);
    offsets->next = read_number(&reader, INT64_MAX);
    offsets->anchor.offset = read_number(&reader, INT64_MAX) - 1;
    if (format == FORMAT)
        load_lineage(offsets, &reader);
    else if (format == FORMAT_WITHOUT_LINEAGE)
        assume_lineage(offsets);
    else
        return false;
    if (reader.failed || !load_unsettled(offsets, &reader))
        return false;
    /* Reading would start past an unsettled record, and lose it. */
    return offsets->inherited.count == 0 || offsets->inherited.items[0] >= offsets_read_from(offsets);
}

static void empty(struct offsets *offsets)
{
    offsets_deinit(offsets);
    offsets_restart(offsets, 0, 0);
}

bool offsets_load(struct offsets *offsets, struct bytes stored)
{
    empty(offsets);
    if (stored.data == NULL)
        return true;
    if (stored.size == 0 || stored.data[0] != OFFSETS_SET_ASIDE)
        return load(offsets, stored);
    bool is_sound = load(offsets, (struct bytes){stored.data + 1, stored.size - 1});
    struct former_checkpoint former = {offsets->epoch, offsets->lineage.version,
                                       offsets_first_unsettled(offsets)};
    empty(offsets);
    offsets->former = former;
    return is_sound;
}

int64_t offsets_read_from(const struct offsets *offsets)
{
    return offsets->anchor.offset >= 0 ? offsets->anchor.offset : offsets->next;
}

int64_t offsets_first_unsettled(const struct offsets *offsets)
{
    return offsets->inherited.count > 0 ? offsets->inherited.items[0] : offsets->next;
}

/* Whether reading may go on at `offset`. */
static enum offsets_verdict check_direction(const struct offsets *offsets, int64_t offset)
{
    if (offsets->read_next >= 0)
        return offset < offsets->read_next ? OFFSETS_BACKWARDS : OFFSETS_NEW;
    return offset < offsets_read_from(offsets) ? OFFSETS_FOREIGN : OFFSETS_NEW;
}

/* Passes the inherited offsets below `end`. Those that were never read have been compacted away. */
static void read_up_to(struct offsets *offsets, int64_t end)
{
    while (offsets->inherited_passed < offsets->inherited.count &&
           offsets->inherited.items[offsets->inherited_passed] < end)
        offsets->inherited_passed++;
    offsets->read_next = end;
}

/* The first record or end of the log that is read shows where a floating start lies. */
static void fix_start(struct offsets *offsets, int64_t offset)
{
    struct lineage *lineage = &offsets->lineage;
    if (!lineage->is_floating)
        return;
    lineage->is_floating = false;
    lineage->epoch_from = offset;
    if (lineage->origin < 0)
        lineage->origin = offset;
    offsets->next = max_i64(offsets->next, offset);
}

static bool contradicts(struct anchor known, struct anchor record)
{
    return record.offset == known.offset && record.fingerprint != known.fingerprint;
}

static bool is_foreign(const struct offsets *offsets, struct anchor record)
{
    /* The offsets between the newest record and `next` were transaction markers or aborted records. */
    bool fills_a_gap = offsets->newest.offset >= 0 && record.offset > offsets->newest.offset &&
                       record.offset < offsets->next;
    return fills_a_gap || contradicts(offsets->anchor, record) || contradicts(offsets->newest, record);
}

enum offsets_verdict offsets_read(struct offsets *offsets, const struct message *message)
{
    enum offsets_verdict direction = check_direction(offsets, message->offset);
    if (direction != OFFSETS_NEW)
        return direction;
    struct anchor record = anchor_of(message);
    if (is_foreign(offsets, record))
        return OFFSETS_FOREIGN;

    fix_start(offsets, record.offset);
    offsets->anchor = record;
    if (record.offset >= offsets->next && record.offset > offsets->newest.offset)
        offsets->newest = record;
    read_up_to(offsets, record.offset + 1);
    bool listed = offsets->inherited_passed > 0 &&
                  offsets->inherited.items[offsets->inherited_passed - 1] == record.offset;
    return listed || record.offset >= offsets->next ? OFFSETS_NEW : OFFSETS_SETTLED;
}

enum offsets_verdict offsets_reach_end(struct offsets *offsets, int64_t end)
{
    if (end == OFFSETS_END_FOREIGN)
        return OFFSETS_FOREIGN;
    enum offsets_verdict direction = check_direction(offsets, end);
    if (direction != OFFSETS_NEW)
        return direction;
    /* A new leader can report an end that is behind. If the log was replaced, the anchor will show it. */
    if (end < offsets->next || end <= offsets->anchor.offset || end == offsets->read_next)
        return OFFSETS_SETTLED;
    fix_start(offsets, end);
    read_up_to(offsets, end);
    offsets->next = end;
    return OFFSETS_NEW;
}

void offsets_settle(struct offsets *offsets, int64_t offset)
{
    offsets->next = max_i64(offsets->next, offset + 1);
}

struct offsets_writer offsets_write_begin(struct offsets *offsets, const struct message *oldest,
                                          struct buffer *out)
{
    struct anchor anchor = oldest == NULL ? offsets->anchor : anchor_of(oldest);
    buffer_append_byte(out, FORMAT);
    buffer_append_u64(out, offsets->epoch);
    buffer_append_u64(out, anchor.fingerprint);
    write_growth(&offsets->lineage.growth, out);
    buffer_append_varint(out, (uint64_t)offsets->next);
    buffer_append_varint(out, (uint64_t)(anchor.offset + 1));
    offsets->lineage.version++;
    write_lineage(offsets, out);
    return (struct offsets_writer){offsets, out, .previous = -1, .first_unsettled = offsets->next};
}

bool offsets_write_add(struct offsets_writer *writer, int64_t offset)
{
    if (offset >= writer->offsets->next)
        return false;
    buffer_append_varint(writer->out, (uint64_t)(offset - writer->previous));
    writer->previous = offset;
    writer->listed++;
    writer->first_unsettled = min_i64(writer->first_unsettled, offset);
    return true;
}

void offsets_write_end(struct offsets_writer *writer)
{
    const struct offsets *offsets = writer->offsets;
    for (size_t i = offsets->inherited_passed; i < offsets->inherited.count; i++)
        offsets_write_add(writer, offsets->inherited.items[i]);
}

struct start offsets_to_start(const struct offsets *offsets)
{
    return (struct start){.epoch = offsets->epoch,
                          .offset = offsets_read_from(offsets),
                          .lineage = offsets->lineage,
                          .first_unsettled = offsets_first_unsettled(offsets),
                          .anchor = offsets->anchor,
                          .newest = offsets->newest,
                          .former = offsets->former};
}

void offsets_start(struct offsets *offsets, struct start start)
{
    if (start.epoch != offsets->epoch)
        offsets_restart(offsets, start.epoch, start.offset);
    offsets->lineage = start.lineage;
}

struct start offsets_mirror(const struct offsets *offsets, int64_t first_unsettled)
{
    return (struct start){.epoch = offsets->epoch, .offset = first_unsettled, .lineage = offsets->lineage};
}

static bool is_mirror(const struct start *committed)
{
    return committed->lineage.version > 0;
}

bool offsets_is_rewound(const struct start *checkpoint, const struct start *committed)
{
    if (committed->offset < 0 || committed->epoch == 0)
        return false;
    /* Within an epoch, only a halt takes a checkpoint back, and that leaves it floating. */
    if (!is_mirror(committed))
        return committed->epoch == checkpoint->epoch && committed->offset > checkpoint->first_unsettled &&
               !checkpoint->lineage.is_floating;
    if (committed->resets > checkpoint->resets)
        return true;
    /* A reset goes on from the committed offset, which must not be that of a lost checkpoint either. */
    if (checkpoint->epoch == 0 && !checkpoint->lineage.is_floating)
        return committed->lineage.version > checkpoint->former.version;
    return committed->resets == checkpoint->resets &&
           committed->lineage.version > checkpoint->lineage.version;
}

/* Returns a start at which nothing from `offset` on is settled. */
static struct start begin_epoch(const struct start *checkpoint, uint64_t epoch, int64_t offset)
{
    struct lineage lineage = checkpoint->lineage;
    bool has_read = checkpoint->epoch != 0 && lineage.origin >= 0;
    lineage.epoch_from = offset;
    /* The route had finished with the records that it is to read again, so they may be gone by now. */
    lineage.is_floating = offset == 0 || offset < checkpoint->first_unsettled;
    if (has_read)
        lineage.origin = min_i64(lineage.origin, offset);
    else
        lineage.origin = lineage.is_floating ? -1 : offset;
    return (struct start){.epoch = epoch,
                          .offset = offset,
                          .lineage = lineage,
                          .resets = checkpoint->resets,
                          .first_unsettled = offset,
                          .anchor = NO_ANCHOR,
                          .newest = NO_ANCHOR};
}

/* Returns a start for a partition that has no checkpoint, although the route has been reading it. */
static struct start take_up_again(const struct start *checkpoint, const struct start *committed,
                                  uint64_t epoch, int64_t offset)
{
    struct start start = begin_epoch(checkpoint, epoch, offset);
    start.lineage.is_floating = committed->lineage.origin < 0;
    start.lineage.origin = start.lineage.is_floating ? -1 : offset;
    start.lineage.partition_count = committed->lineage.partition_count;
    start.lineage.growth = committed->lineage.growth;
    return start;
}

/* Returns the latest start that reads again every record which the lost checkpoints may have settled. */
static struct start start_from_survivor(const struct start *checkpoint, const struct start *committed,
                                        uint64_t fresh_epoch)
{
    const struct lineage *lost = &committed->lineage;
    const struct former_checkpoint *former = &checkpoint->former;
    if (former->epoch != 0 && committed->resets <= checkpoint->resets) {
        int64_t epoch_from = committed->epoch == former->epoch ? INT64_MAX : lost->epoch_from;
        return take_up_again(checkpoint, committed, fresh_epoch,
                             min_i64(former->first_unsettled, epoch_from));
    }
    if (checkpoint->epoch == 0) {
        /* The broker does not remember where reading began before a reset. */
        int64_t origin = committed->resets == checkpoint->resets ? max_i64(lost->origin, 0) : 0;
        return take_up_again(checkpoint, committed, fresh_epoch, origin);
    }
    if (committed->epoch != checkpoint->epoch && lost->epoch_from < checkpoint->first_unsettled)
        return begin_epoch(checkpoint, fresh_epoch, lost->epoch_from);
    return *checkpoint;
}

static struct start start_by_mirror(const struct start *checkpoint, const struct start *committed,
                                    uint64_t fresh_epoch)
{
    struct start start = *checkpoint;
    if (offsets_is_rewound(checkpoint, committed)) {
        start = start_from_survivor(checkpoint, committed, fresh_epoch);
    } else if (checkpoint->epoch == 0) {
        /* siding.reset has set the checkpoint aside, and the epoch goes on from the committed offset. */
        int64_t offset = committed->offset;
        /* After a rewind that has been reported, that offset stays ahead until the next commit. */
        if (checkpoint->former.epoch != 0)
            offset = min_i64(offset, checkpoint->former.first_unsettled);
        start = take_up_again(checkpoint, committed, committed->epoch, offset);
        start.lineage.epoch_from = committed->lineage.epoch_from;
    }
    /* The next checkpoint is then newer than the committed one, so a rewind is reported only once. */
    if (start.lineage.version < committed->lineage.version)
        start.lineage.version = committed->lineage.version;
    return start;
}

struct start offsets_choose_start(const struct start *checkpoint, const struct start *committed,
                                  uint64_t fresh_epoch)
{
    if (committed->offset < 0)
        return checkpoint->epoch != 0 ? *checkpoint : begin_epoch(checkpoint, fresh_epoch, 0);
    if (committed->epoch == 0)
        return begin_epoch(checkpoint, fresh_epoch, committed->offset);
    if (is_mirror(committed))
        return start_by_mirror(checkpoint, committed, fresh_epoch);
    /* Another epoch is a reset that was stamped, but has not reached the checkpoint. */
    return committed->epoch == checkpoint->epoch
               ? *checkpoint
               : begin_epoch(checkpoint, committed->epoch, committed->offset);
}
