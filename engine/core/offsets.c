#include "core/offsets.h"

#include "base/numbers.h"

#include <string.h>

enum {
    FORMAT = 1
};

static struct anchor anchor_of(const struct message *message)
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
    offsets_deinit(offsets);
    offsets->epoch = epoch;
    offsets->next = next;
    offsets->anchor.offset = -1;
    offsets->read_next = -1;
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

bool offsets_load(struct offsets *offsets, struct bytes stored)
{
    offsets_restart(offsets, 0, 0);
    if (stored.data == NULL)
        return true;
    struct reader reader = {.rest = stored};
    uint8_t format = reader_byte(&reader);
    uint64_t epoch = reader_u64(&reader);
    uint64_t fingerprint = reader_u64(&reader);
    uint64_t next = reader_varint(&reader);
    uint64_t after_anchor = reader_varint(&reader);
    if (reader.failed || format != FORMAT || next >= INT64_MAX || after_anchor >= INT64_MAX)
        return false;
    offsets->epoch = epoch;
    offsets->next = (int64_t)next;
    offsets->anchor = (struct anchor){(int64_t)after_anchor - 1, fingerprint};
    if (!load_unsettled(offsets, &reader))
        return false;
    /* Reading would start past an unsettled record, and lose it. */
    return offsets->inherited.count == 0 || offsets->inherited.items[0] >= offsets_read_from(offsets);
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

enum offsets_verdict offsets_read(struct offsets *offsets, const struct message *message)
{
    enum offsets_verdict direction = check_direction(offsets, message->offset);
    if (direction != OFFSETS_NEW)
        return direction;
    struct anchor record = anchor_of(message);
    if (record.offset == offsets->anchor.offset && record.fingerprint != offsets->anchor.fingerprint)
        return OFFSETS_FOREIGN;

    offsets->anchor = record;
    read_up_to(offsets, record.offset + 1);
    bool listed = offsets->inherited_passed > 0 &&
                  offsets->inherited.items[offsets->inherited_passed - 1] == record.offset;
    return listed || record.offset >= offsets->next ? OFFSETS_NEW : OFFSETS_SETTLED;
}

enum offsets_verdict offsets_reach_end(struct offsets *offsets, int64_t end)
{
    enum offsets_verdict direction = check_direction(offsets, end);
    if (direction != OFFSETS_NEW)
        return direction;
    /* A new leader can report an end that is behind. If the log was replaced, the anchor will show it. */
    if (end < offsets->next || end <= offsets->anchor.offset || end == offsets->read_next)
        return OFFSETS_SETTLED;
    read_up_to(offsets, end);
    offsets->next = end;
    return OFFSETS_NEW;
}

void offsets_settle(struct offsets *offsets, int64_t offset)
{
    offsets->next = max_i64(offsets->next, offset + 1);
}

struct offsets_writer offsets_write_begin(const struct offsets *offsets, const struct message *oldest,
                                          struct buffer *out)
{
    struct anchor anchor = oldest == NULL ? offsets->anchor : anchor_of(oldest);
    buffer_append_byte(out, FORMAT);
    buffer_append_u64(out, offsets->epoch);
    buffer_append_u64(out, anchor.fingerprint);
    buffer_append_varint(out, (uint64_t)offsets->next);
    buffer_append_varint(out, (uint64_t)(anchor.offset + 1));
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

struct start offsets_choose_start(struct start checkpoint, struct start committed, uint64_t fresh_epoch)
{
    if (committed.offset < 0)
        return checkpoint.epoch != 0 ? checkpoint : (struct start){fresh_epoch, 0};
    if (committed.epoch == 0)
        return (struct start){fresh_epoch, committed.offset};
    /* Another epoch is a reset that was stamped, but has not reached the checkpoint. */
    return committed.epoch == checkpoint.epoch ? checkpoint : committed;
}
