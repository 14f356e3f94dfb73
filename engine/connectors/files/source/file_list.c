#include "connectors/files/source/file_list.h"

#include "base/system.h"
#include "connectors/files/source/file_names.h"
#include "connectors/files/source/file_rotation.h"
#include "connectors/files/source/file_status.h"

#include <fcntl.h>

void known_files_free(void *memory)
{
    struct known_files *known = memory;
    if (known == NULL)
        return;
    for (size_t i = 0; i < known->list.count; i++) {
        free(known->list.items[i]->name);
        free(known->list.items[i]->first_name);
        free(known->list.items[i]->reason);
        free(known->list.items[i]);
    }
    free((void *)known->list.items);
    table_deinit(&known->by_name);
    free(known);
}

struct file *file_list_find(const struct known_files *known, const char *name)
{
    struct digest key = digest_of(bytes_of_string(name));
    struct table_entry *entry = table_find(&known->by_name, &key);
    return entry == NULL ? NULL : CONTAINER_OF(entry, struct file, entry);
}

static void recall(struct file *file, const struct file *earlier)
{
    if (earlier == NULL || earlier->phase == PHASE_GONE)
        return;
    if (earlier->phase != PHASE_DEALT_WITH && earlier->phase != PHASE_FOLLOWED) {
        file->pending_since_ms = earlier->pending_since_ms;
        file->closed_since_ms = earlier->closed_since_ms;
        file->reason = string_copy(earlier->reason);
    }
    bool is_unchanged = file_is_unchanged(&earlier->status, &file->status);
    bool is_same_upload =
        earlier->status.st_ino == file->status.st_ino && !earlier->is_noted && !earlier->is_log &&
        (earlier->phase == PHASE_WRITTEN || (earlier->phase == PHASE_UNREAD && earlier->had_writer));
    if (is_unchanged || is_same_upload) {
        file->begun_ns = earlier->begun_ns;
        file->place_ns = earlier->place_ns;
        file->had_writer = earlier->had_writer;
    }
    if (!is_unchanged || earlier->status.st_ctim.tv_sec != file->status.st_ctim.tv_sec)
        return;
    file->is_log = earlier->is_log;
    file->phase = earlier->phase;
    file->differs_from = earlier->differs_from;
    file->is_traced = earlier->is_traced;
    file->is_noted = earlier->is_noted;
    file->was_read = earlier->was_read;
    file->first_name = string_copy(earlier->first_name);
    file->unchanged_since_ms = earlier->unchanged_since_ms;
}

/* Gives the name of the next file that the route takes, or NULL. */
static const char *next_file(const struct feed *feed, DIR *directory, struct stat *status)
{
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this directory
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        if (file_name_is_wanted(files_source_of(feed->route.settings), entry->d_name) &&
            fstatat(dirfd(directory), entry->d_name, status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status->st_mode))
            return entry->d_name;
    }
    return NULL;
}

/* A copy is known for one only once its original has been emptied, so such a name is traced until it is read.
 */
static bool trace(struct feed *feed, int directory, struct file *file, struct error *error)
{
    if (file->is_traced || file->phase == PHASE_DEALT_WITH)
        return true;
    if (!file_trace_rotation(feed, directory, file->name, &file->first_name, error))
        return false;
    char *base = file_name_before_rotation(file->name);
    file->is_traced = base == NULL || file_list_find(feed->memory, base) == NULL;
    free(base);
    return true;
}

bool file_list_renew(struct feed *feed, DIR *directory, struct error *error)
{
    const struct known_files *before = feed->memory;
    struct known_files *found = NEW(struct known_files);
    found->resets = feed->place.resets;
    struct stat status;
    for (const char *name; (name = next_file(feed, directory, &status)) != NULL;) {
        if (file_list_find(found, name) != NULL)
            continue; /* a name that is given to another file meanwhile may be listed twice */
        struct file *file = NEW(struct file);
        *file = (struct file){{.key = digest_of(bytes_of_string(name))},
                              string_copy(name),
                              .status = status,
                              .place_ns = INT64_MAX,
                              .unchanged_since_ms = system_now_ms(),
                              .pending_since_ms = system_now_ms(),
                              .closed_since_ms = system_now_ms(),
                              .is_unfinished = strings_equal(name, feed->place.open_file)};
        if (before != NULL && before->resets == found->resets)
            recall(file, file_list_find(before, name));
        table_insert(&found->by_name, &file->entry);
        *ARRAY_PUSH(found->list) = file;
    }
    known_files_free(feed->memory);
    feed->memory = found;
    for (size_t i = 0; i < found->list.count; i++) {
        if (!trace(feed, dirfd(directory), found->list.items[i], error))
            return false;
    }
    return true;
}

bool file_list_lacks_rotation(const struct feed *feed, DIR *directory, const char *name)
{
    bool lacks = false;
    struct stat status;
    rewinddir(directory);
    for (const char *other; !lacks && (other = next_file(feed, directory, &status)) != NULL;) {
        char *base = file_name_before_rotation(other);
        const struct file *listed = file_list_find(feed->memory, other);
        lacks =
            strings_equal(base, name) && (listed == NULL || !file_is_unchanged(&listed->status, &status) ||
                                          (listed->phase == PHASE_UNREAD && listed->first_name == NULL));
        free(base);
    }
    return lacks;
}
