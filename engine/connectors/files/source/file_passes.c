#include "connectors/files/source/file_passes.h"

#include "base/numbers.h"

#include <endian.h>
#include <inttypes.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 256 * 1024,
    TAIL_BYTES = 4096,
};

struct digest file_tail_digest(const struct found_file *file)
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
                                                   digests_equal(file_tail_digest(file), reader->tail)));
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

struct input file_input(struct file_reader *reader)
{
    return (struct input){read_at, reader};
}

bool file_hash_bytes(struct file_reader *reader, int64_t from, int64_t to, struct hasher *hasher,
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

void file_add_record(struct file_reader *reader, struct bytes body)
{
    if (reader->record_count++ == 0)
        reader->first_record = digest_of(body);
    uint64_t size = htobe64(body.size);
    hasher_add(reader->records, (struct bytes){(const uint8_t *)&size, sizeof size});
    hasher_add(reader->records, body);
}

struct message file_draft(const struct file_reader *reader, struct bytes body)
{
    return (struct message){.key = bytes_of_string(reader->name),
                            .body = body,
                            .headers = buffer_bytes(&reader->headers),
                            .topic = bytes_of_string(reader->name),
                            .partition = -1,
                            .timestamp_ms = -1};
}

bool file_run_pass(struct file_reader *reader, const char *pass, record_fn *each, struct error *error)
{
    reader->pass = pass;
    reader->record_count = 0;
    hasher_finish(reader->records);
    reader->records = hasher_new();
    return split_run(&reader->feed->route.settings->split.compiled, file_input(reader), each, reader, error);
}

static bool check_record(void *context, struct split_record record, struct error *error)
{
    struct file_reader *reader = context;
    if (reader->record_count < reader->earlier.record_count)
        file_add_record(reader, record.body);
    else
        reader->record_count++;
    struct digest corrected = reader->earlier.corrected_record;
    if (!reader->has_corrected_record && !digests_equal(corrected, (struct digest){0}))
        reader->has_corrected_record = digests_equal(corrected, digest_of(record.body));
    return admission_check_record(&reader->feed->admission, file_draft(reader, BYTES_ABSENT), record, error);
}

static bool add_record(void *context, struct split_record record, struct error *error)
{
    (void)error;
    file_add_record(context, record.body);
    return true;
}

bool file_count_records(struct file_reader *reader, struct error *error)
{
    return file_run_pass(reader, "comparing", add_record, error);
}

/* The sender knows nothing of a correction. So its next file may be a longer form of the refused one, and yet
 * not start with what was taken. One that has shrunk was rewritten, which is not the correction's doing. */
bool file_check(struct file_reader *reader, struct error *error)
{
    if (!file_run_pass(reader, "checking", check_record, error))
        return false;
    if (!reader->has_corrected_record || reader->has_earlier_bytes ||
        reader->record_count < reader->earlier.uncorrected_count ||
        digests_equal(hasher_so_far(reader->records), reader->earlier.records_digest))
        return true;
    reader->overlaps = file_count_records(reader, error);
    if (reader->overlaps) {
        error_set(error,
                  "it does not start with the %" PRId64
                  " records that were taken from a corrected file of its name, and would send some of "
                  "them again; put the records that you want into a file of another name and give this one "
                  "up, and its longer forms go on from its end",
                  reader->earlier.record_count);
        error->is_users_input = true;
    }
    return false;
}
