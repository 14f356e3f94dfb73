/* Decides how much of a file can be read now, and whether it is new, a longer form of the latest file of its
 * name, or the rest of one that is awaited. */
#include "connectors/files/source/file_passes.h"

#include "base/numbers.h"
#include "connectors/files/source/file_refusal.h"
#include "connectors/files/source/last_line.h"
#include "connectors/files/source/settings.h"

#include <inttypes.h>
#include <string.h>

/* The start of a reason, by which a file that was set aside for it is known again. */
static const char SAME_START[] = "it starts like the archived file of its name";

static bool has_lines(const struct file_reader *reader)
{
    enum split_kind kind = reader->feed->route.settings->split.compiled.kind;
    return kind == SPLIT_LINES || kind == SPLIT_CSV;
}

/* Whether whole lines could be taken from a file of this route before it is complete. */
static bool can_follow(const struct file_reader *reader)
{
    const struct route_settings *route = reader->feed->route.settings;
    return has_lines(reader) && route->split.compiled.footer_rows == 0 &&
           files_source_of(route)->same_by != SAME_FILE_BY_ARRIVAL;
}

/* An upload must be checked whole. A log shows itself by adding to what was taken, or by being closed between
 * its lines. */
static bool is_a_log(const struct file_reader *reader)
{
    const struct found_file *file = reader->file;
    return (files_source_of(reader->feed->route.settings)->follows && !file->may_be_a_copy) ||
           (reader->has_earlier_bytes && reader->earlier.record_count > 0 && reader->earlier.is_same_inode) ||
           (file->was_long_closed && file->writers == WRITERS_NONE && file->ends_in_whole_line);
}

/* An upload that broke off looks finished, but for its last line. Returns FILE_TAKEN unless it waits for the
 * sender to try again. */
static enum file_fate doubt_last_line(struct file_reader *reader, int64_t known_size, struct error *error)
{
    const struct found_file *file = reader->file;
    if (!has_lines(reader) || !file->may_be_in_mid_line || file->ends_in_whole_line || file->has_open_line ||
        (reader->end > 0 && reader->end == known_size))
        return FILE_TAKEN;
    if (file->writers == WRITERS_NONE) {
        if (reader->end == 0 || file->aside_path != NULL)
            return FILE_TAKEN;
        /* A writer that starts each addition with the line end has shown that its lines are whole. */
        bool has_grown = known_size > 0 && !reader->follows_archived;
        bool was_cut = false;
        if (has_grown && !last_line_goes_on(file_input(reader), known_size, &was_cut, error))
            return FILE_INTERRUPTED;
        if (has_grown && !was_cut)
            return FILE_TAKEN;
    }
    error_set(error,
              "its last line has no end, so its upload may have broken off, and it is taken once it has been "
              "unchanged for settle_line; if the sender always ends its files so, set settle_line: 0ms");
    return FILE_UNFINISHED;
}

/* Shortens the file to its last whole line, if it is being appended to. Returns FILE_TAKEN unless all of it
 * waits. */
static enum file_fate find_end(struct file_reader *reader, struct error *error)
{
    struct found_file *file = reader->file;
    int64_t known_size = reader->has_earlier_bytes ? reader->earlier.size : 0;
    int64_t size = reader->end;
    if (file->is_busy && !is_a_log(reader)) {
        error_set(error, "it is still being written%s",
                  file->may_be_a_copy ? "" : "; if it is a log and no upload, set while_written: follow");
        return FILE_UNFINISHED;
    }
    bool ok = true;
    if (file->is_busy)
        ok = last_line_cut_off(file_input(reader), &size, error);
    else if (reader->has_earlier_bytes && !reader->follows_archived && file->may_be_in_mid_line &&
             file->aside_path == NULL)
        ok = last_line_leave_out(file_input(reader), known_size, &size, error);
    if (!ok)
        return FILE_INTERRUPTED;
    size = max_i64(size, known_size);
    file->has_open_line = size < reader->end;
    reader->facts.size = reader->end = size;
    reader->may_grow &= file->is_busy || reader->has_earlier_bytes;
    if (file->is_busy)
        return size > 0 || reader->earlier.is_stuck ? FILE_TAKEN : FILE_KNOWN;
    return doubt_last_line(reader, known_size, error);
}

/* Returns FILE_TAKEN once it has the digest. */
static enum file_fate find_digest(struct file_reader *reader, struct buffer *content, struct error *error)
{
    struct hasher *hasher = hasher_new();
    int64_t hashed_size = reader->earlier.size <= reader->end ? reader->earlier.size : 0;
    bool ok = file_hash_bytes(reader, 0, hashed_size, hasher, content, error);
    reader->has_earlier_bytes = ok && digests_equal(hasher_so_far(hasher), reader->earlier.digest);
    enum file_fate fate = ok ? find_end(reader, error) : FILE_INTERRUPTED;
    if (reader->end < hashed_size) {
        hasher_finish(hasher);
        hasher = hasher_new();
        hashed_size = 0;
    }
    if (fate == FILE_TAKEN && !file_hash_bytes(reader, hashed_size, reader->end, hasher, content, error))
        fate = FILE_INTERRUPTED;
    reader->facts.digest = hasher_finish(hasher);
    return fate;
}

/* How many records the earlier file's bytes make under today's settings. A line that has since gone on was
 * taken cut, and is not counted, so that it is taken again whole. */
static bool count_earlier_records(struct file_reader *reader, int64_t *count, struct error *error)
{
    bool was_cut = false;
    if (!last_line_goes_on(file_input(reader), reader->earlier.size, &was_cut, error))
        return false;
    reader->end = reader->earlier.size;
    bool ok = file_count_records(reader, error);
    reader->end = reader->facts.size;
    reader->facts.was_cut = ok && was_cut && reader->record_count > 0;
    *count = reader->record_count - reader->facts.was_cut;
    if (reader->facts.was_cut)
        log_warning(&reader->feed->log, "file_line_was_cut",
                    "%s: record %" PRId64 " was taken before its line was whole, and is taken again",
                    reader->file->name, reader->record_count);
    return ok;
}

/* Checks the file, and finds out whether it starts with the earlier one. Records are compared first, since a
 * footer or a closing bracket moves when a file grows. Bytes decide where the records were stored by 0.1.0,
 * were split under other settings, or ended in a line that was cut. */
static bool find_growth(struct file_reader *reader, struct error *error)
{
    const struct earlier_file *earlier = &reader->earlier;
    reader->is_checked = file_check(reader, error);
    bool has_its_records = digests_equal(hasher_so_far(reader->records), earlier->records_digest);
    reader->has_earlier_records = earlier->record_count > 0 && (has_its_records || reader->has_earlier_bytes);
    if (!reader->is_checked) {
        /* A file that has replaced the earlier one is moved aside, before the sender's next replaces it too.
         */
        bool has_grown = (earlier->is_same_inode || earlier->is_growing) &&
                         ((reader->has_earlier_bytes && earlier->size > 0) || reader->has_earlier_records);
        reader->facts.is_stuck = reader->file->aside_path == NULL && (reader->file->is_busy || has_grown);
        reader->facts.taken_count = has_grown ? earlier->record_count : 0;
        return false;
    }
    if (earlier->id == 0)
        return true;
    reader->facts.taken_count = earlier->record_count;
    if (!has_its_records && !reader->has_earlier_bytes)
        return true;
    if (!has_its_records && earlier->is_done &&
        !count_earlier_records(reader, &reader->facts.taken_count, error))
        return false;
    reader->facts.grown_from = earlier->id;
    reader->file->replaces_its_start =
        !earlier->is_same_inode && !earlier->is_growing && reader->facts.taken_count > 0;
    return true;
}

/* Only a file that has stayed in the directory can have grown. Of one that was archived, only the content is
 * kept for follow_archived. Under `same_by: arrival`, only one that was archived too early goes on. */
static bool find_earlier(struct file_reader *reader, struct error *error)
{
    const struct route_settings *route = reader->feed->route.settings;
    if (route->split.by == NULL)
        return true;
    if (!intake_store_earlier_file(reader->feed->store, reader->file->name, reader->facts.inode,
                                   &reader->earlier, error))
        return false;
    const struct earlier_file *earlier = &reader->earlier;
    reader->file->has_namesake = earlier->id != 0;
    reader->follows_correction = !digests_equal(earlier->corrected_record, (struct digest){0}) &&
                                 (reader->file->aside_path == NULL || reader->file->is_kept_copy);
    if (earlier->is_awaited && route->waits_for_refused)
        reader->awaited = *earlier;
    bool has_archive = files_source_of(route)->archive != NULL;
    if (files_source_of(route)->same_by == SAME_FILE_BY_ARRIVAL) {
        if (!has_archive || !earlier->is_growing)
            reader->earlier = (struct earlier_file){0};
    } else if (has_archive && earlier->is_done && !earlier->is_same_inode && !earlier->is_growing) {
        struct earlier_file content = {earlier->id,
                                       .is_done = true,
                                       .size = earlier->size,
                                       .record_count = earlier->record_count,
                                       .digest = earlier->digest,
                                       .records_digest = earlier->records_digest};
        reader->follows_archived = earlier->record_count > 0 && !reader->file->is_busy;
        reader->earlier = reader->follows_archived ? content : (struct earlier_file){0};
    }
    return true;
}

/* A file that completes the cut last line of the archived one is that upload, tried again. Any other that
 * goes on from it may also be a cumulative export, or a new file with the same first records. */
static enum file_fate follow_archived(struct file_reader *reader, struct error *error)
{
    const struct route_settings *route = reader->feed->route.settings;
    const struct earlier_file *earlier = &reader->earlier;
    bool was_cut = false;
    if (has_lines(reader) && reader->has_earlier_bytes &&
        !last_line_goes_on(file_input(reader), earlier->size, &was_cut, error))
        return FILE_INTERRUPTED;
    if (was_cut || files_source_of(route)->sends_rest)
        return FILE_TAKEN;
    reader->facts.grown_from = reader->facts.taken_count = 0;
    reader->file->replaces_its_start = false;
    const char *why = reader->file->why_aside;
    bool is_confirmed = why != NULL && strncmp(why, SAME_START, sizeof SAME_START - 1) == 0;
    if (is_confirmed || (!reader->has_earlier_bytes && reader->record_count == earlier->record_count))
        return FILE_TAKEN;
    reader->follows_correction = false;
    error_set(
        error,
        "%s, whose %" PRId64 " records were taken, so it may be an upload that was tried again, a cumulative "
        "export or a new file; to send only the rest, remove those records from it; to send all of it, %s; "
        "to "
        "settle it for good, first set on_same_start: send_rest, or same_by: arrival to send each file whole",
        SAME_START, earlier->record_count,
        route->waits_for_refused ? "touch it" : "move it back under another name");
    return FILE_UNREADABLE;
}

/* Later files have passed the records that were given up, so nothing more is read of the file that has them.
 * While it is just as it was then, its row says so. */
static bool find_given_up(struct file_reader *reader, bool *is_given_up, struct error *error)
{
    const struct earlier_file *earlier = &reader->earlier;
    if (earlier->given_up_size == 0 ||
        (!reader->is_checked && digests_equal(reader->facts.digest, earlier->given_up_digest)))
        return true;
    struct hasher *hasher = hasher_new();
    bool ok = reader->has_earlier_records ||
              file_hash_bytes(reader, 0, earlier->given_up_size, hasher, NULL, error);
    *is_given_up =
        digests_equal(hasher_finish(hasher), earlier->given_up_digest) || reader->has_earlier_records;
    return ok;
}

/* Leaves the awaited file's row as what the route waits for. */
static enum file_fate reject(struct file_reader *reader, struct error *error)
{
    const struct earlier_file *awaited = &reader->awaited;
    if (awaited->is_reading &&
        !file_refuse_as_missing(reader->feed, awaited->id, reader->file, awaited->record_count, error))
        return FILE_INTERRUPTED;
    if (!reader->has_earlier_records)
        error_set(error,
                  "it does not start with the %" PRId64
                  " records that were taken of the file whose rest is awaited",
                  awaited->record_count);
    return FILE_MISMATCHED;
}

/* For a file that is not the same as the latest of its name. */
static enum file_fate look_at_change(struct file_reader *reader, struct error *error)
{
    const struct found_file *file = reader->file;
    bool needs_check = reader->earlier.id != 0 || reader->earlier.given_up_size > 0 || file->is_busy;
    bool is_readable = !needs_check || find_growth(reader, error);
    bool is_given_up = false;
    if ((!is_readable && !error->is_users_input) || !find_given_up(reader, &is_given_up, error))
        return FILE_INTERRUPTED;
    if (is_given_up)
        return FILE_GIVEN_UP;
    /* A quoted cell can span lines, so the rest may yet put it right. */
    if (!is_readable && file->has_open_line)
        return FILE_UNFINISHED;
    const struct earlier_file *awaited = &reader->awaited;
    if (awaited->id != 0 && !digests_equal(reader->facts.digest, awaited->digest) &&
        !(reader->has_earlier_records && (is_readable || awaited->is_done)))
        return reject(reader, error);
    if (reader->follows_archived && reader->facts.grown_from != 0)
        return follow_archived(reader, error);
    return reader->facts.is_stuck ? FILE_STUCK : FILE_TAKEN; /* an unreadable one is checked as a new file */
}

enum file_fate file_compare(struct file_reader *reader, struct buffer *content, struct error *error)
{
    struct found_file *file = reader->file;
    if (file->is_busy && !can_follow(reader)) {
        error_set(error, "it is still being written, and this route takes only complete files");
        return FILE_UNFINISHED;
    }
    if (!find_earlier(reader, error))
        return FILE_INTERRUPTED;
    reader->may_grow =
        can_follow(reader) && file->aside_path == NULL && (file->is_busy || reader->earlier.is_same_inode);
    reader->tail = file_tail_digest(file);
    if (!last_line_is_whole(file_input(reader), reader->end, &file->ends_in_whole_line, error))
        return FILE_INTERRUPTED;
    enum file_fate fate = find_digest(reader, content, error);
    if (fate != FILE_TAKEN)
        return fate;
    const struct earlier_file *earlier = &reader->earlier;
    if (!digests_equal(reader->facts.digest, earlier->digest))
        return look_at_change(reader, error);
    bool has_news = !earlier->is_done || earlier->is_stuck || earlier->given_up_size > 0;
    return (file->has_open_line || file->is_busy) && !has_news ? FILE_KNOWN : FILE_TAKEN;
}
