#include "batch/intake/file_reader.h"

#include "base/numbers.h"
#include "base/text.h"
#include "batch/intake/last_line.h"
#include "message/headers.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 256 * 1024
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
    bool is_checked;

    struct earlier_file earlier; /* zeroed unless this file may be a longer form of it */
    bool has_earlier_bytes;      /* at its start */

    /* Of the present pass. */
    int64_t record_count;
    struct hasher *records;
};

bool file_is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_ino == now->st_ino && before->st_size == now->st_size &&
           before->st_mtim.tv_sec == now->st_mtim.tv_sec && before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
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
    struct stat now;
    if (fstat(reader->file->descriptor, &now) != 0 || !file_is_unchanged(reader->file->status, &now))
        return error_set(error, "it has changed while it was being read");
    feed_show_progress(reader->feed, "%s %s: %" PRId64 "%%", reader->pass, reader->file->name,
                       100 * offset / (now.st_size + 1));
    return feed_wait(reader->feed, 0, error);
}

static struct input input_of(struct file_reader *reader)
{
    return (struct input){read_at, reader};
}

static bool digests_equal(struct digest left, struct digest right)
{
    return bytes_equal(digest_bytes(&left), digest_bytes(&right));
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

/* A file that is being appended to counts as ending with its last whole line. */
static bool find_digest(struct file_reader *reader, struct buffer *content, struct error *error)
{
    struct hasher *hasher = hasher_new();
    int64_t size = reader->end;
    int64_t earlier_size = reader->earlier.size < size ? reader->earlier.size : 0;
    bool ok = hash_bytes(reader, 0, earlier_size, hasher, content, error);
    reader->has_earlier_bytes = ok && digests_equal(hasher_so_far(hasher), reader->earlier.digest);
    if (reader->has_earlier_bytes && reader->file->may_be_in_mid_line)
        ok = last_line_leave_out(input_of(reader), earlier_size, &size, error);
    reader->file->has_open_line = size < reader->end;
    reader->facts.size = reader->end = size;
    ok = ok && hash_bytes(reader, earlier_size, size, hasher, content, error);
    reader->facts.digest = hasher_finish(hasher);
    return ok;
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
    if (why != NULL) {
        buffer_append_string(&progress, ",\"error\":");
        text_append_json(&progress, bytes_of_string(why));
    }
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
    return (struct message){.key = bytes_of_string(reader->file->name),
                            .body = body,
                            .headers = buffer_bytes(&reader->headers),
                            .topic = bytes_of_string(reader->file->name),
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
    if (!run_pass(reader, "checking", check_record, error))
        return false;
    reader->is_checked = true;
    bool has_its_records = digests_equal(hasher_so_far(reader->records), earlier->records_digest);
    reader->facts.taken_count = earlier->record_count;
    if (!has_its_records && !reader->has_earlier_bytes)
        return true;
    if (!has_its_records && earlier->is_done &&
        !count_earlier_records(reader, &reader->facts.taken_count, error))
        return false;
    reader->facts.grown_from = earlier->id;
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
 * file is new even if it starts like the last. */
static bool find_earlier(struct file_reader *reader, struct error *error)
{
    const struct route_settings *route = reader->feed->route.settings;
    if (route->split.by == NULL)
        return true;
    if (!intake_store_earlier_file(reader->feed->store, reader->file->name, reader->facts.inode,
                                   &reader->earlier, error))
        return false;
    if (route->source.files.archive != NULL && reader->earlier.is_done && !reader->earlier.is_same_inode)
        reader->earlier = (struct earlier_file){0};
    return true;
}

/* Compares the file with the latest of its name. Returns FILE_TAKEN if it is to get a row. */
static enum file_fate look_at(struct file_reader *reader, struct buffer *content, struct error *error)
{
    if (!find_earlier(reader, error) || !find_digest(reader, content, error))
        return FILE_INTERRUPTED;
    if (digests_equal(reader->facts.digest, reader->earlier.digest))
        return reader->file->has_open_line && reader->earlier.is_done ? FILE_UNFINISHED : FILE_TAKEN;
    if (reader->earlier.id == 0 || find_growth(reader, error))
        return FILE_TAKEN;
    if (!error->is_users_input)
        return FILE_INTERRUPTED;
    /* A quoted cell can span lines, so the rest may yet put it right. Otherwise it is checked as a new file.
     */
    return reader->file->has_open_line ? FILE_UNFINISHED : FILE_TAKEN;
}

static enum file_fate read_file(struct file_reader *reader, struct buffer *content, struct error *error)
{
    struct error why = *error;
    bool is_open = reader->file->descriptor >= 0;
    enum file_fate fate = is_open ? look_at(reader, content, error) : FILE_TAKEN;
    if (fate != FILE_TAKEN)
        return fate;
    if (!intake_store_file(reader->feed->store, &reader->facts, &reader->row, error))
        return FILE_INTERRUPTED;
    if (reader->row.is_done)
        return FILE_REPEATED;
    if (is_open && take_records(reader, content, error))
        return commit(reader, "done", NULL, error) ? FILE_TAKEN : FILE_INTERRUPTED;
    if (is_open && !error->is_users_input)
        return FILE_INTERRUPTED;
    why = is_open ? *error : why;
    if (!commit(reader, "set aside", why.message, error))
        return FILE_INTERRUPTED;
    *error = why;
    return FILE_UNREADABLE;
}

/* An inode's number alone is used again by the next file. Returns NULL, or text to release with free(). */
static char *describe_inode(int descriptor)
{
    struct statx status;
    if (descriptor < 0 || statx(descriptor, "", AT_EMPTY_PATH, STATX_INO | STATX_BTIME, &status) != 0 ||
        (status.stx_mask & STATX_BTIME) == 0)
        return NULL;
    return string_format("%" PRIu64 " %" PRId64 ".%09" PRIu32, (uint64_t)status.stx_ino,
                         (int64_t)status.stx_btime.tv_sec, status.stx_btime.tv_nsec);
}

enum file_fate file_read(struct feed *feed, struct found_file *file, struct error *error)
{
    const struct route_settings *route = feed->route.settings;
    char *inode = describe_inode(file->descriptor);
    int64_t size = file->status->st_size;
    struct file_reader reader = {
        feed, file, "looking at", size, {file->name, inode, .size = size}, .records = hasher_new()};
    headers_append(&reader.headers, (struct header){HEADER_KIND_HEADER, 0, bytes_of_string("file-name"),
                                                    bytes_of_string(file->name)});
    if (route->split.by != NULL)
        headers_append_for_new_body(&reader.headers, bytes_of_string(""),
                                    bytes_of_string(split_content_type(&route->split.compiled)));
    struct buffer content = {0};
    bool is_whole = route->split.by == NULL && size <= route->policy.limits.message_bytes;
    enum file_fate fate = read_file(&reader, is_whole ? &content : NULL, error);
    buffer_deinit(&content);
    buffer_deinit(&reader.headers);
    buffer_deinit(&reader.id);
    hasher_finish(reader.records);
    free(inode);
    return fate;
}
