#include "connectors/files/source/file_passes.h"

#include "connectors/files/source/file_refusal.h"
#include "connectors/files/source/settings.h"
#include "message/headers.h"

#include <inttypes.h>

/* Commits the records that were added, with the file's new `state`. */
static bool commit(struct file_reader *reader, const char *state, const char *why, struct error *error)
{
    bool is_taking = reader->id.size > 0 && reader->record_count >= reader->row.record_count;
    struct digest records = hasher_so_far(reader->records);
    struct file_progress progress = {reader->row.id,
                                     state,
                                     is_taking ? reader->record_count : reader->row.record_count,
                                     .why = why,
                                     .is_missing = reader->file->is_kept_copy && reader->file->descriptor < 0,
                                     .overlapping_count = reader->overlaps ? reader->record_count : 0};
    if (is_taking || reader->overlaps) {
        progress.records_digest = digest_bytes(&records);
        progress.first_record_digest = digest_bytes(&reader->first_record);
    }
    return file_commit(reader->feed, reader->file, progress, error);
}

static bool take_record(void *context, struct split_record record, struct error *error)
{
    struct file_reader *reader = context;
    struct feed *feed = reader->feed;
    file_add_record(reader, record.body);
    if (reader->record_count <= reader->row.record_count)
        return true;
    struct message draft = file_draft(reader, record.body);
    draft.offset = feed->route.settings->split.by == NULL ? 0 : reader->record_count;
    draft.refusal = record.fault;
    struct message *message = admit_record(&feed->admission, draft, buffer_bytes(&reader->id));
    /* Only now, so that the idempotency key does not depend on it. */
    message->timestamp_ms = reader->file->status->st_mtim.tv_sec * 1000;
    intake_store_add(feed->store, message);
    return !intake_store_is_due(feed->store) || commit(reader, "reading", NULL, error);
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
        struct message whole = file_draft(reader, buffer_bytes(content));
        if (!admission_check_filter(&reader->feed->admission, &whole, error))
            return false;
    }
    if (splits && !reader->is_checked && reader->row.record_count == 0 && !file_check(reader, error))
        return false;

    /* Targets remember idempotency keys across upgrades, so a first occurrence adds nothing to the digest. */
    buffer_append_bytes(&reader->id, digest_bytes(&reader->row.first_digest));
    if (reader->row.occurrence > 1)
        buffer_append_format(&reader->id, "%" PRId64, reader->row.occurrence);
    return splits ? file_run_pass(reader, "taking in", take_record, error)
                  : take_record(reader, (struct split_record){.body = buffer_bytes(content)}, error);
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
    enum file_fate fate =
        reader->file->descriptor >= 0 ? file_compare(reader, content, error) : FILE_UNREADABLE;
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
    if (fate == FILE_TAKEN && reader->row.is_in_doubt) {
        error_set(&why,
                  "it equals the correction of an earlier file of its name, which has been taken, so it "
                  "may be that file sent again; if it is a new one, send it as it is with touch");
        fate = FILE_UNREADABLE;
    } else if (fate == FILE_TAKEN) {
        if (take_records(reader, content, error))
            return commit(reader, "done", NULL, error) ? FILE_TAKEN : FILE_INTERRUPTED;
        if (!error->is_users_input)
            return FILE_INTERRUPTED;
        why = *error;
        fate = reader->file->is_busy ? FILE_STUCK : FILE_UNREADABLE;
    }
    if (reader->follows_correction && !reader->overlaps && !reader->row.is_in_doubt)
        error_prefix(&why, "this is a newer copy, and not the correction, which was taken");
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
