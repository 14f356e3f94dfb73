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

static int compare_files(const void *left_place, const void *right_place, void *by_name)
{
    const struct file *left = *(struct file *const *)left_place;
    const struct file *right = *(struct file *const *)right_place;
    const struct timespec *times[] = {&left->status.st_mtim, &right->status.st_mtim};
    if (left->is_unfinished != right->is_unfinished)
        return left->is_unfinished ? -1 : 1;
    /* What a rotated file has gained was written before anything in the file that now has its name. */
    if ((left->first_name == NULL) != (right->first_name == NULL))
        return left->first_name != NULL ? -1 : 1;
    if (*(const bool *)by_name && left->first_name == NULL)
        return file_names_compare(left->name, right->name);
    if (times[0]->tv_sec != times[1]->tv_sec)
        return times[0]->tv_sec < times[1]->tv_sec ? -1 : 1;
    if (times[0]->tv_nsec != times[1]->tv_nsec)
        return times[0]->tv_nsec < times[1]->tv_nsec ? -1 : 1;
    return file_names_compare(left->name, right->name);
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
    if (!file_is_unchanged(&earlier->status, &file->status) ||
        earlier->status.st_ctim.tv_sec != file->status.st_ctim.tv_sec)
        return;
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
    bool by_name = files_source_of(feed->route.settings)->is_ordered_by_name;
    if (found->list.count > 0)
        qsort_r((void *)found->list.items, found->list.count, sizeof(struct file *), compare_files, &by_name);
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
