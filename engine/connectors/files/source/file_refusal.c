#include "connectors/files/source/file_refusal.h"

#include "base/text.h"
#include "connectors/files/source/file_archive.h"
#include "connectors/files/source/settings.h"

#include <inttypes.h>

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

void file_refusal_append(struct buffer *progress, const struct feed *feed, const struct found_file *file,
                         const char *why)
{
    char *text = file_refusal_explain(feed, file, why);
    buffer_append_string(progress, ",\"error\":");
    text_append_json(progress, bytes_of_string(text));
    free(text);
    if (feed->route.settings->waits_for_refused)
        buffer_append_format(progress, ",\"awaited_copy\":%d", aside_number_of(feed, file));
}

void file_refusal_log(struct feed *feed, const struct found_file *file, const char *why)
{
    char *text = file_refusal_explain(feed, file, why);
    log_warning(&feed->log, "file_set_aside", "%s: %s", file->name, text);
    free(text);
}

bool file_refuse_as_missing(struct feed *feed, int64_t id, const struct found_file *file,
                            int64_t record_count, struct error *error)
{
    static const char why[] = "it was removed or replaced before it had been read to its end";
    struct buffer progress = {0};
    buffer_append_format(&progress,
                         "{\"file\":{\"id\":%" PRId64 ",\"record_count\":%" PRId64 ",\"state\":\"set aside\"",
                         id, record_count);
    file_refusal_append(&progress, feed, file, why);
    buffer_append_string(&progress, ",\"is_missing\":true}}");
    bool ok = feed_commit(feed, buffer_string(&progress), error);
    buffer_deinit(&progress);
    if (ok)
        file_refusal_log(feed, file, why);
    feed->set_aside_count += ok;
    return ok;
}
