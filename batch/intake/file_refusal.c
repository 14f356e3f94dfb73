#include "batch/intake/file_refusal.h"

#include "base/text.h"
#include "batch/intake/file_archive.h"

#include <inttypes.h>

void file_refusal_append(struct buffer *progress, const struct feed *feed, const char *name, const char *why)
{
    const struct route_settings *route = feed->route.settings;
    char *text = string_format("%s%s", why,
                               route->waits_for_refused
                                   ? "; no later file is read until this one is corrected and put back, or "
                                     "given up with siding skip-file"
                                   : "");
    buffer_append_string(progress, ",\"error\":");
    text_append_json(progress, bytes_of_string(text));
    free(text);
    /* Found before the file is moved, so that no crash can leave it in a place that is not on record. */
    if (route->waits_for_refused)
        buffer_append_format(progress, ",\"awaited_copy\":%d", file_next_aside_number(feed, name));
}

bool file_refuse_as_missing(struct feed *feed, int64_t id, const char *name, int64_t record_count,
                            struct error *error)
{
    static const char why[] = "it was removed or replaced before it had been read to its end";
    struct buffer progress = {0};
    buffer_append_format(&progress,
                         "{\"file\":{\"id\":%" PRId64 ",\"record_count\":%" PRId64 ",\"state\":\"set aside\"",
                         id, record_count);
    file_refusal_append(&progress, feed, name, why);
    buffer_append_string(&progress, "}}");
    bool ok = feed_commit(feed, buffer_string(&progress), error);
    buffer_deinit(&progress);
    if (ok)
        log_warning(&feed->log, "file_set_aside", "%s: %s", name, why);
    feed->set_aside_count += ok;
    return ok;
}

bool file_may_be_put_back(const struct feed *feed, const struct awaited_file *file, struct error *trouble)
{
    char *path = file->is_reading ? NULL : file_find_aside(feed, file->name, file->copy_number);
    bool is_aside = path != NULL;
    if (is_aside)
        error_set(
            trouble,
            "a new %s has come while %s is still set aside; if it is the corrected file, delete the old "
            "one; if it is the sender's next, move it away until the old one has been put back",
            file->name, path);
    free(path);
    return !is_aside;
}
