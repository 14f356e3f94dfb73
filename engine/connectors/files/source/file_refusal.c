#include "connectors/files/source/file_refusal.h"

#include "base/json.h"
#include "connectors/files/source/file_archive.h"
#include "connectors/files/source/settings.h"

/* Found before the file is moved, so that no crash can leave it in a place that is not on record. */
static int aside_number_of(const struct feed *feed, const struct found_file *file)
{
    return file->aside_path != NULL ? file->aside_number : file_next_aside_number(feed, file->name);
}

char *file_refusal_explain(const struct feed *feed, const struct found_file *file, const char *why)
{
    char *path = file->is_corrected_in_place
                     ? string_format("%s/%s", files_source_of(feed->route.settings)->directory, file->name)
                     : file_aside_path(feed, file->name, aside_number_of(feed, file));
    char *text = feed->route.settings->waits_for_refused
                     ? string_format("%s; no later file is read%s until the corrected one is at %s, or it is "
                                     "given up with siding skip-file",
                                     why, file->is_corrected_in_place ? "" : ", even of the same name,", path)
                     : string_format("%s; it is at %s", why, path);
    free(path);
    return text;
}

bool file_commit(struct feed *feed, const struct found_file *file, struct file_progress progress,
                 struct error *error)
{
    char *reason = progress.why == NULL ? NULL : file_refusal_explain(feed, file, progress.why);
    struct buffer text = {0};
    struct json json = json_open_object(&text);
    json_object(&json, "file");
    json_integer(&json, "id", progress.id);
    json_string(&json, "state", progress.state);
    json_integer(&json, "record_count", progress.record_count);
    json_hex(&json, "records_digest", progress.records_digest);
    json_hex(&json, "first_record_digest", progress.first_record_digest);
    json_integer(&json, "overlapping_count", progress.overlapping_count);
    json_string(&json, "error", reason);
    json_boolean(&json, "is_missing", progress.is_missing);
    if (reason != NULL && feed->route.settings->waits_for_refused)
        json_integer(&json, "awaited_copy", aside_number_of(feed, file));
    json_close(&json);
    json_close(&json);
    bool ok = feed_commit(feed, buffer_string(&text), error);
    buffer_deinit(&text);
    free(reason);
    return ok;
}

void file_refusal_log(struct feed *feed, const struct found_file *file, const char *why)
{
    char *text = file_refusal_explain(feed, file, why);
    log_warning(&feed->log, "file_set_aside", "%s: %s", file->name, text);
    free(text);
}

bool file_note_loss(struct feed *feed, const struct awaited_file *awaited, struct error *error)
{
    static const char loss[] = "the refused file has since been overwritten or removed in the directory, and "
                               "Siding has no copy of it";
    bool is_news = false;
    bool ok = intake_store_file_stayed(feed->store, awaited->id, loss, &is_news, error);
    if (is_news)
        log_warning(&feed->log, "file_overwritten", "%s: %s", awaited->name, loss);
    return ok;
}

bool file_refuse_as_missing(struct feed *feed, int64_t id, const struct found_file *file,
                            int64_t record_count, struct error *error)
{
    static const char why[] = "it was removed or replaced before it had been read to its end";
    struct file_progress progress = {id, "set aside", record_count, .why = why, .is_missing = true};
    bool ok = file_commit(feed, file, progress, error);
    if (ok)
        file_refusal_log(feed, file, why);
    feed->set_aside_count += ok;
    return ok;
}
