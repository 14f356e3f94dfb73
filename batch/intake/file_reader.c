#include "batch/intake/file_reader.h"

#include "base/text.h"
#include "message/headers.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 256 * 1024
};

struct file_reader {
    struct feed *feed;
    const char *name;
    int descriptor;
    const struct stat *status;
    const char *pass; /* for the progress */
    struct digest digest;
    struct file_row row;
    struct buffer headers;
    int64_t record_count;
};

bool file_is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_ino == now->st_ino && before->st_size == now->st_size &&
           before->st_mtim.tv_sec == now->st_mtim.tv_sec && before->st_mtim.tv_nsec == now->st_mtim.tv_nsec;
}

static bool read_at(void *context, int64_t offset, uint8_t *space, size_t *size, struct error *error)
{
    struct file_reader *reader = context;
    size_t room = *size;
    for (*size = 0; *size < room;) {
        ssize_t count = pread(reader->descriptor, space + *size, room - *size, offset + (int64_t)*size);
        if (count < 0)
            return error_set_errno(error, "cannot read it");
        if (count == 0)
            break;
        *size += (size_t)count;
    }
    struct stat now;
    if (fstat(reader->descriptor, &now) != 0 || !file_is_unchanged(reader->status, &now))
        return error_set(error, "it has changed while it was being read");
    feed_show_progress(reader->feed, "%s %s: %" PRId64 "%%", reader->pass, reader->name,
                       100 * offset / (now.st_size + 1));
    return feed_wait(reader->feed, 0, error);
}

/* Keeps the content, if `content` is not NULL. */
static bool find_digest(struct file_reader *reader, struct buffer *content, struct error *error)
{
    struct hasher *hasher = hasher_new();
    uint8_t *chunk = memory_resize(NULL, CHUNK_BYTES, 1);
    bool ok = true;
    for (int64_t offset = 0; ok && offset < reader->status->st_size; offset += CHUNK_BYTES) {
        size_t size = CHUNK_BYTES;
        ok = read_at(reader, offset, chunk, &size, error);
        hasher_add(hasher, (struct bytes){chunk, size});
        if (content != NULL)
            buffer_append(content, chunk, size);
    }
    reader->digest = hasher_finish(hasher);
    free(chunk);
    return ok;
}

static bool commit(struct file_reader *reader, const char *state, const char *why, struct error *error)
{
    int64_t count =
        reader->record_count > reader->row.record_count ? reader->record_count : reader->row.record_count;
    struct buffer progress = {0};
    buffer_append_format(&progress,
                         "{\"file\":{\"id\":%" PRId64 ",\"record_count\":%" PRId64 ",\"state\":\"%s\"",
                         reader->row.id, count, state);
    if (why != NULL) {
        buffer_append_string(&progress, ",\"error\":");
        text_append_json(&progress, bytes_of_string(why));
    }
    buffer_append_string(&progress, "}}");
    bool ok = feed_commit(reader->feed, buffer_string(&progress), error);
    buffer_deinit(&progress);
    return ok;
}

static bool check_record(void *context, struct split_record record, struct error *error)
{
    struct file_reader *reader = context;
    struct message batch = {.key = bytes_of_string(reader->name),
                            .headers = buffer_bytes(&reader->headers),
                            .topic = bytes_of_string(reader->name),
                            .timestamp_ms = -1};
    return admission_check_record(&reader->feed->admission, batch, record, error);
}

static bool take_record(void *context, struct split_record record, struct error *error)
{
    struct file_reader *reader = context;
    struct feed *feed = reader->feed;
    if (++reader->record_count <= reader->row.record_count)
        return true;
    struct message draft = {.key = bytes_of_string(reader->name),
                            .body = record.body,
                            .headers = buffer_bytes(&reader->headers),
                            .topic = bytes_of_string(reader->name),
                            .partition = -1,
                            .offset = feed->route.settings->split.by == NULL ? 0 : reader->record_count,
                            .timestamp_ms = -1,
                            .refusal = record.fault};
    struct message *message = admit_record(&feed->admission, draft, digest_bytes(&reader->digest));
    /* Only now, so that the idempotency key does not depend on it. */
    message->timestamp_ms = reader->status->st_mtim.tv_sec * 1000;
    intake_store_add(feed->store, message);
    return !intake_store_is_due(feed->store) || commit(reader, "reading", NULL, error);
}

static bool take_records(struct file_reader *reader, const struct buffer *content, struct error *error)
{
    const struct route_settings *route = reader->feed->route.settings;
    const struct split *split = &route->split.compiled;
    headers_append(&reader->headers, (struct header){HEADER_KIND_HEADER, 0, bytes_of_string("file-name"),
                                                     bytes_of_string(reader->name)});
    if (split->kind == SPLIT_NONE && content == NULL) {
        error_set(error, "it is larger than limits.message_bytes; raise that, or add a split");
        error->is_users_input = true;
        return false;
    }
    if (split->kind == SPLIT_NONE)
        return take_record(reader, (struct split_record){.body = buffer_bytes(content)}, error);

    headers_append_for_new_body(&reader->headers, bytes_of_string(""),
                                bytes_of_string(split_content_type(split)));
    reader->pass = "checking";
    if (reader->row.record_count == 0 &&
        !split_run(split, (struct input){read_at, reader}, check_record, reader, error))
        return false;
    reader->pass = "taking in";
    return split_run(split, (struct input){read_at, reader}, take_record, reader, error);
}

static enum file_fate read_file(struct file_reader *reader, struct buffer *content, struct error *error)
{
    struct error why = *error;
    bool is_open = reader->descriptor >= 0;
    if ((is_open && !find_digest(reader, content, error)) ||
        !intake_store_file(reader->feed->store, reader->name, &reader->digest, reader->status->st_size,
                           &reader->row, error))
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

enum file_fate file_read(struct feed *feed, const char *name, int descriptor, const struct stat *status,
                         struct error *error)
{
    const struct route_settings *route = feed->route.settings;
    struct file_reader reader = {feed, name, descriptor, status, .pass = "looking at"};
    struct buffer content = {0};
    bool is_whole = route->split.by == NULL && status->st_size <= route->policy.limits.message_bytes;
    enum file_fate fate = read_file(&reader, is_whole ? &content : NULL, error);
    buffer_deinit(&content);
    buffer_deinit(&reader.headers);
    return fate;
}
