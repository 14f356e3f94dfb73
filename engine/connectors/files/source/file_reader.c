#include "connectors/files/source/file_reader.h"

#include "base/numbers.h"
#include "base/text.h"
#include "connectors/files/source/file_refusal.h"
#include "connectors/files/source/last_line.h"
#include "connectors/files/source/settings.h"
#include "message/headers.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 256 * 1024,
    TAIL_BYTES = 4096,
};

struct file_reader {
    struct feed *feed;
    struct found_file *file;
    const char *pass; /* for the progress */
    int64_t end;      /* where reading stops */
    struct file_facts facts;
    struct file_row row;
    struct buffer headers;
    struct buffer id; /* for the idempotency keys */
    const char *name; /* for its messages */
    bool is_checked;
    bool may_grow; /* while it is being read */
    struct digest tail;

    struct earlier_file earlier; /* zeroed unless this file may be a longer form of it */
    bool has_earlier_bytes;      /* at its start */
    bool has_earlier_records;    /* by their bytes or their values, and there is at least one */
    struct earlier_file awaited; /* zeroed unless the route waits for the rest of it */

    /* Of the present pass. */
    int64_t record_count;
    struct hasher *records;
};

static bool digests_equal(struct digest left, struct digest right)
{
    return bytes_equal(digest_bytes(&left), digest_bytes(&right));
}

/* Of the last bytes that the file had when it was found. */
static struct digest digest_of_tail(const struct found_file *file)
{
    uint8_t tail[TAIL_BYTES];
    int64_t size = min_i64(file->status->st_size, TAIL_BYTES);
    ssize_t count = pread(file->descriptor, tail, (size_t)size, file->status->st_size - size);
    return digest_of((struct bytes){tail, (size_t)max_i64(count, 0)});
}

static bool is_as_it_was_found(const struct file_reader *reader)
{
    const struct found_file *file = reader->file;
    struct stat now;
    return fstat(file->descriptor, &now) == 0 && (file_is_unchanged(file->status, &now) ||
                                                  (reader->may_grow && now.st_size > file->status->st_size &&
                                                   digests_equal(digest_of_tail(file), reader->tail)));
}

static bool read_at(void *context, int64_t offset, uint8_t *space, size_t *size, struct error *error)
{
    struct file_reader *reader = context;
    size_t room = (size_t)max_i64(min_i64((int64_t)*size, reader->end - offset), 0);
    for (*size = 0; *size < room;) {
        ssize_t count = pread(reader->file->descriptor, space + *size, room - *size, offset + (int64_t)*size);
        if (count < 0)
            return error_set_errno(error, "cannot read it");
        if (count == 0)
            break;
        *size += (size_t)count;
    }
    if (!is_as_it_was_found(reader))
        return error_set(error, "it has changed while it was being read");
    feed_show_progress(reader->feed, "%s %s: %" PRId64 "%%", reader->pass, reader->file->name,
                       100 * offset / (reader->file->status->st_size + 1));
    return feed_wait(reader->feed, 0, error);
}

static struct input input_of(struct file_reader *reader)
{
    return (struct input){read_at, reader};
}

/* Keeps the content, if `content` is not NULL. */
static bool hash_bytes(struct file_reader *reader, int64_t from, int64_t to, struct hasher *hasher,
                       struct buffer *content, struct error *error)
{
    uint8_t *chunk = memory_resize(NULL, CHUNK_BYTES, 1);
    bool ok = true;
    for (int64_t offset = from; ok && offset < to; offset += CHUNK_BYTES) {
        size_t size = (size_t)min_i64(CHUNK_BYTES, to - offset);
        ok = read_at(reader, offset, chunk, &size, error);
        hasher_add(hasher, (struct bytes){chunk, size});
        if (content != NULL)
            buffer_append(content, chunk, size);
    }
    free(chunk);
    return ok;
}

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
        ok = last_line_cut_off(input_of(reader), &size, error);
    else if (reader->has_earlier_bytes && file->may_be_in_mid_line && file->aside_path == NULL)
        ok = last_line_leave_out(input_of(reader), known_size, &size, error);
    if (!ok)
        return FILE_INTERRUPTED;
    size = max_i64(size, known_size);
    file->has_open_line = size < reader->end;
    reader->facts.size = reader->end = size;
    reader->may_grow &= file->is_busy || reader->has_earlier_bytes;
    if (file->is_busy)
        return size > 0 || reader->earlier.is_stuck ? FILE_TAKEN : FILE_KNOWN;
    bool is_known = size > 0 && size == known_size;
    if (!has_lines(reader) || file->writers != WRITERS_UNKNOWN || !file->may_be_in_mid_line ||
        file->ends_in_whole_line || file->has_open_line || is_known)
        return FILE_TAKEN;
    error_set(error, "its last line has no end, and Siding cannot see whether it is still open, so it waits "
                     "for settle_line");
    return FILE_UNFINISHED;
}

/* Returns FILE_TAKEN once it has the digest. */
static enum file_fate find_digest(struct file_reader *reader, struct buffer *content, struct error *error)
{
    struct hasher *hasher = hasher_new();
    int64_t hashed_size = reader->earlier.size <= reader->end ? reader->earlier.size : 0;
    bool ok = hash_bytes(reader, 0, hashed_size, hasher, content, error);
    reader->has_earlier_bytes = ok && digests_equal(hasher_so_far(hasher), reader->earlier.digest);
    enum file_fate fate = ok ? find_end(reader, error) : FILE_INTERRUPTED;
    if (reader->end < hashed_size) {
        hasher_finish(hasher);
        hasher = hasher_new();
        hashed_size = 0;
    }
    if (fate == FILE_TAKEN && !hash_bytes(reader, hashed_size, reader->end, hasher, content, error))
        fate = FILE_INTERRUPTED;
    reader->facts.digest = hasher_finish(hasher);
    return fate;
}

static bool commit(struct file_reader *reader, const char *state, const char *why, struct error *error)
{
    bool is_taking = reader->id.size > 0 && reader->record_count >= reader->row.record_count;
    struct buffer progress = {0};
    buffer_append_format(&progress,
                         "{\"file\":{\"id\":%" PRId64 ",\"record_count\":%" PRId64 ",\"state\":\"%s\"",
                         reader->row.id, is_taking ? reader->record_count : reader->row.record_count, state);
    if (is_taking) {
        struct digest records = hasher_so_far(reader->records);
        buffer_append_string(&progress, ",\"records_digest\":\"");
        text_append_hex(&progress, digest_bytes(&records));
        buffer_append_byte(&progress, '"');
    }
    if (why != NULL)
        file_refusal_append(&progress, reader->feed, reader->file, why);
    buffer_append_string(&progress, "}}");
    bool ok = feed_commit(reader->feed, buffer_string(&progress), error);
    buffer_deinit(&progress);
    return ok;
}

static void hash_record(struct file_reader *reader, struct bytes body)
{
    uint64_t size = htobe64(body.size);
    hasher_add(reader->records, (struct bytes){(const uint8_t *)&size, sizeof size});
    hasher_add(reader->records, body);
}

static bool count_record(void *context, struct split_record record, struct error *error)
{
    (void)record, (void)error;
    ((struct file_reader *)context)->record_count++;
    return true;
}

static struct message draft_of(const struct file_reader *reader, struct bytes body)
{
    return (struct message){.key = bytes_of_string(reader->name),
                            .body = body,
                            .headers = buffer_bytes(&reader->headers),
                            .topic = bytes_of_string(reader->name),
                            .partition = -1,
                            .timestamp_ms = -1};
}

static bool check_record(void *context, struct split_record record, struct error *error)
{
    struct file_reader *reader = context;
    if (++reader->record_count <= reader->earlier.record_count)
        hash_record(reader, record.body);
    return admission_check_record(&reader->feed->admission, draft_of(reader, BYTES_ABSENT), record, error);
}

static bool take_record(void *context, struct split_record record, struct error *error)
{
    struct file_reader *reader = context;
    struct feed *feed = reader->feed;
    hash_record(reader, record.body);
    if (++reader->record_count <= reader->row.record_count)
        return true;
    struct message draft = draft_of(reader, record.body);
    draft.offset = feed->route.settings->split.by == NULL ? 0 : reader->record_count;
    draft.refusal = record.fault;
    struct message *message = admit_record(&feed->admission, draft, buffer_bytes(&reader->id));
    /* Only now, so that the idempotency key does not depend on it. */
    message->timestamp_ms = reader->file->status->st_mtim.tv_sec * 1000;
    intake_store_add(feed->store, message);
    return !intake_store_is_due(feed->store) || commit(reader, "reading", NULL, error);
}

static bool run_pass(struct file_reader *reader, const char *pass, record_fn *each, struct error *error)
{
    reader->pass = pass;
    reader->record_count = 0;
    hasher_finish(reader->records);
    reader->records = hasher_new();
    return split_run(&reader->feed->route.settings->split.compiled, input_of(reader), each, reader, error);
}

/* How many records the earlier file's bytes make under today's settings. A line that has since gone on was
 * taken cut, and is not counted, so that it is taken again whole. */
static bool count_earlier_records(struct file_reader *reader, int64_t *count, struct error *error)
{
    bool was_cut = false;
    if (!last_line_goes_on(input_of(reader), reader->earlier.size, &was_cut, error))
        return false;
    reader->end = reader->earlier.size;
    bool ok = run_pass(reader, "comparing", count_record, error);
    reader->end = reader->facts.size;
    was_cut = ok && was_cut && reader->record_count > 0;
    *count = reader->record_count - was_cut;
    if (was_cut)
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
    reader->is_checked = run_pass(reader, "checking", check_record, error);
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

static bool take_records(struct file_reader *reader, const struct buffer *content, struct error *error)
{
    bool splits = reader->feed->route.settings->split.by != NULL;
    if (!splits && content == NULL) {
        error_set(error, "it is larger than limits.message_bytes; raise that, or add a split");
        error->is_users_input = true;
        return false;
    }
    if (!splits) {
        struct message whole = draft_of(reader, buffer_bytes(content));
        if (!admission_check_filter(&reader->feed->admission, &whole, error))
            return false;
    }
    if (splits && !reader->is_checked && reader->row.record_count == 0 &&
        !run_pass(reader, "checking", check_record, error))
        return false;

    /* Targets remember idempotency keys across upgrades, so a first occurrence adds nothing to the digest. */
    buffer_append_bytes(&reader->id, digest_bytes(&reader->row.first_digest));
    if (reader->row.occurrence > 1)
        buffer_append_format(&reader->id, "%" PRId64, reader->row.occurrence);
    return splits ? run_pass(reader, "taking in", take_record, error)
                  : take_record(reader, (struct split_record){.body = buffer_bytes(content)}, error);
}

/* Only a file that has stayed in the directory can have grown. Where there is an archive, a sender's next
 * file is new even if it starts like the last. Under `same_by: arrival`, only one that was archived too early
 * goes on. */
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
    if (earlier->is_awaited && route->waits_for_refused)
        reader->awaited = *earlier;
    bool has_archive = files_source_of(route)->archive != NULL;
    bool is_arrival =
        files_source_of(route)->same_by == SAME_FILE_BY_ARRIVAL
            ? !(has_archive && earlier->is_growing)
            : has_archive && earlier->is_done && !earlier->is_same_inode && !earlier->is_growing;
    if (is_arrival)
        reader->earlier = (struct earlier_file){0};
    return true;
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
    bool ok =
        reader->has_earlier_records || hash_bytes(reader, 0, earlier->given_up_size, hasher, NULL, error);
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
    return reader->facts.is_stuck ? FILE_STUCK : FILE_TAKEN; /* an unreadable one is checked as a new file */
}

/* Compares the file with the latest of its name. Returns FILE_TAKEN if it is to get a row, and FILE_STUCK if
 * that is only for the error. */
static enum file_fate look_at(struct file_reader *reader, struct buffer *content, struct error *error)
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
    reader->tail = digest_of_tail(file);
    if (!last_line_is_whole(input_of(reader), reader->end, &file->ends_in_whole_line, error))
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

static void name_messages(struct file_reader *reader, const char *name)
{
    const struct route_settings *route = reader->feed->route.settings;
    reader->name = name;
    reader->headers.size = 0;
    headers_append(&reader->headers, (struct header){HEADER_KIND_HEADER, 0, bytes_of_string("file-name"),
                                                     bytes_of_string(name)});
    if (route->split.by != NULL)
        headers_append_for_new_body(&reader->headers, bytes_of_string(""),
                                    bytes_of_string(split_content_type(&route->split.compiled)));
}

static enum file_fate read_file(struct file_reader *reader, struct buffer *content, struct error *error)
{
    enum file_fate fate = reader->file->descriptor >= 0 ? look_at(reader, content, error) : FILE_UNREADABLE;
    if (fate != FILE_TAKEN && fate != FILE_STUCK && fate != FILE_UNREADABLE)
        return fate;
    struct error why = *error;
    if (!intake_store_file(reader->feed->store, &reader->facts, &reader->row, error))
        return FILE_INTERRUPTED;
    reader->file->row_id = reader->row.id;
    if (reader->row.is_done)
        return reader->row.is_repeat ? FILE_REPEATED : FILE_KNOWN;
    if (reader->row.first_name != NULL)
        name_messages(reader, reader->row.first_name);
    if (fate == FILE_TAKEN) {
        if (take_records(reader, content, error))
            return commit(reader, "done", NULL, error) ? FILE_TAKEN : FILE_INTERRUPTED;
        if (!error->is_users_input)
            return FILE_INTERRUPTED;
        why = *error;
        fate = reader->file->is_busy ? FILE_STUCK : FILE_UNREADABLE;
    }
    reader->file->is_corrected_in_place =
        fate == FILE_STUCK && (!reader->feed->route.settings->waits_for_refused ||
                               (reader->facts.is_stuck && reader->facts.taken_count > 0));
    if (!commit(reader, "set aside", why.message, error))
        return FILE_INTERRUPTED;
    *error = why;
    return fate;
}

enum file_fate file_read(struct feed *feed, struct found_file *file, struct error *error)
{
    const struct route_settings *route = feed->route.settings;
    char *inode = file_describe_inode(file->descriptor);
    int64_t size = file->status->st_size;
    const struct files_source_settings *settings = files_source_of(route);
    struct file_facts facts = {file->name,
                               inode,
                               file_modified_ns(file->status),
                               .size = size,
                               .is_followed = file->is_busy,
                               .is_same_by_content = settings->same_by == SAME_FILE_BY_CONTENT,
                               .is_same_by_arrival = settings->same_by == SAME_FILE_BY_ARRIVAL,
                               .has_archive = settings->archive != NULL};
    struct file_reader reader = {feed, file, "looking at", size, facts, .records = hasher_new()};
    name_messages(&reader, file->name);
    struct buffer content = {0};
    bool is_whole = route->split.by == NULL && size <= route->policy.limits.message_bytes;
    enum file_fate fate = read_file(&reader, is_whole ? &content : NULL, error);
    buffer_deinit(&content);
    buffer_deinit(&reader.headers);
    buffer_deinit(&reader.id);
    hasher_finish(reader.records);
    free(reader.row.first_name);
    free(inode);
    return fate;
}
