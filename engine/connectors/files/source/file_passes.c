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

void file_hash_record(struct file_reader *reader, struct bytes body)
{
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
    if (++reader->record_count <= reader->earlier.record_count)
        file_hash_record(reader, record.body);
    return admission_check_record(&reader->feed->admission, file_draft(reader, BYTES_ABSENT), record, error);
}

bool file_check(struct file_reader *reader, struct error *error)
{
    return file_run_pass(reader, "checking", check_record, error);
}
