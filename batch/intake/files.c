/* `source.files`: looks through the directory, and moves each file on once it has been dealt with. */
#include "batch/intake/file_reader.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/table.h"
#include "batch/intake/file_names.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    NAMESAKES_MAX = 100000,
    QUIET_WAIT_MS = 60000, /* for a file that holds back later ones, before that counts as a failure */
};

struct file {
    struct table_entry entry; /* by its name */
    char *name;
    struct stat status;
    int64_t unchanged_since_ms;
    int64_t pending_since_ms;
    bool has_open_line;
    bool is_unfinished; /* an earlier turn stopped in it */
    bool is_dealt_with;
    bool is_gone; /* it was moved away, so it is read again if somebody puts it back */
};

/* What the last turn found. A file that stays in the directory is not read again while it is unchanged. */
struct known_files {
    ARRAY_OF(struct file *) list;
    struct table by_name;
    int64_t resets;
};

void known_files_free(struct known_files *known)
{
    if (known == NULL)
        return;
    for (size_t i = 0; i < known->list.count; i++) {
        free(known->list.items[i]->name);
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
    if (*(const bool *)by_name)
        return file_names_compare(left->name, right->name);
    if (times[0]->tv_sec != times[1]->tv_sec)
        return times[0]->tv_sec < times[1]->tv_sec ? -1 : 1;
    if (times[0]->tv_nsec != times[1]->tv_nsec)
        return times[0]->tv_nsec < times[1]->tv_nsec ? -1 : 1;
    return file_names_compare(left->name, right->name);
}

static void recall(struct file *file, const struct file *earlier)
{
    if (!earlier->is_dealt_with)
        file->pending_since_ms = earlier->pending_since_ms;
    if (earlier->is_gone || !file_is_unchanged(&earlier->status, &file->status) ||
        earlier->status.st_ctim.tv_sec != file->status.st_ctim.tv_sec)
        return;
    file->is_dealt_with = earlier->is_dealt_with;
    file->has_open_line = earlier->has_open_line;
    file->unchanged_since_ms = earlier->unchanged_since_ms;
}

static void list_files(struct feed *feed, DIR *directory)
{
    const struct known_files *before = feed->known_files;
    struct known_files *found = NEW(struct known_files);
    found->resets = feed->place.resets;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this directory
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        struct stat status;
        if (!file_name_is_wanted(&feed->route.settings->source.files, entry->d_name) ||
            fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        struct file *file = NEW(struct file);
        *file = (struct file){{.key = digest_of(bytes_of_string(entry->d_name))},
                              string_copy(entry->d_name),
                              status,
                              .unchanged_since_ms = system_now_ms(),
                              .pending_since_ms = system_now_ms(),
                              .is_unfinished = strings_equal(entry->d_name, feed->place.open_file)};
        struct table_entry *known = before == NULL || before->resets != found->resets
                                        ? NULL
                                        : table_find(&before->by_name, &file->entry.key);
        if (known != NULL)
            recall(file, CONTAINER_OF(known, struct file, entry));
        table_insert(&found->by_name, &file->entry);
        *ARRAY_PUSH(found->list) = file;
    }
    bool by_name = feed->route.settings->source.files.is_ordered_by_name;
    if (found->list.count > 0)
        qsort_r((void *)found->list.items, found->list.count, sizeof(struct file *), compare_files, &by_name);
    known_files_free(feed->known_files);
    feed->known_files = found;
}

/* Linux gives no read lease on a file that is open for writing. Only its owner may ask, and only on a local
 * disk. */
static bool has_a_writer(int descriptor)
{
    fcntl(descriptor, F_SETSIG, SIGURG); /* which is ignored, should a writer come just now */
    if (fcntl(descriptor, F_SETLEASE, F_RDLCK) != 0)
        return errno == EAGAIN;
    fcntl(descriptor, F_SETLEASE, F_UNLCK);
    return false;
}

static bool copy_file(int source, const char *path)
{
    int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    if (copy < 0)
        return false;
    ssize_t count = source < 0 ? -1 : 1;
    for (off_t offset = 0; count > 0;)
        count = sendfile(copy, source, &offset, 1 << 30);
    bool ok = count == 0 && fsync(copy) == 0;
    int failure = errno;
    close(copy);
    if (!ok)
        unlink(path);
    errno = failure;
    return ok;
}

/* Never replaces a file: a second orders.csv becomes orders.csv.2. Returns the new path, to release with
 * free(). */
static char *move_file(int directory, const char *name, int descriptor, const char *destination)
{
    mkdir(destination, 0777);
    for (int number = 1; number <= NAMESAKES_MAX; number++) {
        char *path = number == 1 ? string_format("%s/%s", destination, name)
                                 : string_format("%s/%s.%d", destination, name, number);
        bool is_moved = renameat2(directory, name, AT_FDCWD, path, RENAME_NOREPLACE) == 0;
        if (!is_moved && (errno == EXDEV || errno == EINVAL))
            is_moved = copy_file(descriptor, path) && unlinkat(directory, name, 0) == 0;
        int failure = errno;
        if (is_moved)
            return path;
        free(path);
        errno = failure;
        if (failure != EEXIST)
            break;
    }
    return NULL;
}

static void write_reason(const char *path, const char *reason)
{
    char *name = string_format("%s.reason.txt", path);
    int note = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (note >= 0) {
        dprintf(note, "Siding set this file aside: %s.\n", reason);
        close(note);
    }
    free(name);
}

/* `reason` is NULL for a file that was taken. A newer file of the same name is left for the next turn. */
static void put_away(struct feed *feed, int directory, struct file *file, int descriptor, const char *reason)
{
    const struct files_source_settings *settings = &feed->route.settings->source.files;
    char *destination = string_copy(reason == NULL ? settings->archive : settings->set_aside);
    if (reason != NULL && destination == NULL)
        destination = string_format("%s/set-aside", settings->directory);
    struct stat now;
    file->is_dealt_with = true;
    if (destination != NULL && fstatat(directory, file->name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
        file_is_unchanged(&file->status, &now)) {
        char *path = move_file(directory, file->name, descriptor, destination);
        struct error error;
        if (path == NULL && !error_set_errno(&error, "cannot move it to %s", destination))
            log_warning(&feed->log, "file_not_moved", "%s: %s", file->name, error.message);
        if (path != NULL && reason != NULL)
            write_reason(path, reason);
        file->is_gone = path != NULL;
        free(path);
    }
    free(destination);
}

/* For how long the file has been as it is. Its time may be that of another machine's clock. */
static int64_t unchanged_ms(const struct file *file)
{
    const struct timespec *changed = &file->status.st_ctim;
    return max_i64(system_wall_ms() - changed->tv_sec * 1000 - changed->tv_nsec / 1000000,
                   system_now_ms() - file->unchanged_since_ms);
}

static bool may_be_in_mid_line(const struct feed *feed, const struct file *file)
{
    return unchanged_ms(file) < feed->route.settings->source.files.settle_line_ms;
}

static bool conclude(struct feed *feed, int directory, struct file *file, int descriptor, struct error *error)
{
    int64_t before = feed->message_count;
    struct found_file found = {file->name, descriptor, &file->status, may_be_in_mid_line(feed, file), false};
    enum file_fate fate = file_read(feed, &found, error);
    if (fate == FILE_INTERRUPTED)
        return error_prefix(error, "%s", file->name);
    if (fate == FILE_UNREADABLE)
        log_warning(&feed->log, "file_set_aside", "%s: %s", file->name, error->message);
    else if (fate == FILE_TAKEN)
        log_info(&feed->log, "file_taken", "%s: %" PRId64 " messages", file->name,
                 feed->message_count - before);
    else if (fate == FILE_REPEATED)
        log_info(&feed->log, "file_repeated", "%s was taken before, and is not sent again", file->name);
    feed->unit_count += fate == FILE_TAKEN;
    feed->set_aside_count += fate == FILE_UNREADABLE;
    file->has_open_line = found.has_open_line;
    if (file->has_open_line)
        log_info(&feed->log, "file_line_open", "%s: its last line has no end yet, and waits for settle_line",
                 file->name);
    else
        put_away(feed, directory, file, descriptor, fate == FILE_UNREADABLE ? error->message : NULL);
    return true;
}

static bool take_file(struct feed *feed, int directory, struct file *file, struct error *error)
{
    if (file->has_open_line && may_be_in_mid_line(feed, file))
        return true;
    /* It is waited for, so that a younger file does not overtake it. */
    if (!feed_sleep(feed, feed->route.settings->source.files.settle_ms - unchanged_ms(file), error))
        return false;
    int descriptor = openat(directory, file->name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    int failure = errno;
    error_set_errno(error, "cannot open it");
    struct stat now;
    bool is_ready = fstatat(directory, file->name, &now, AT_SYMLINK_NOFOLLOW) == 0 &&
                    file_is_unchanged(&file->status, &now) && (descriptor < 0 || !has_a_writer(descriptor));
    feed->is_unsettled |= !is_ready;
    bool ok = !is_ready ||
              ((descriptor >= 0 || failure == EACCES) && conclude(feed, directory, file, descriptor, error));
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}

static bool is_same_directory(const char *path, const char *other)
{
    struct stat status[2];
    return other != NULL && stat(path, &status[0]) == 0 && stat(other, &status[1]) == 0 &&
           status[0].st_dev == status[1].st_dev && status[0].st_ino == status[1].st_ino;
}

/* A file that was moved within its directory would be taken again, under its new name. */
static bool check_destinations(const struct files_source_settings *files, struct error *error)
{
    return !(is_same_directory(files->directory, files->archive) ||
             is_same_directory(files->directory, files->set_aside)) ||
           error_set(error, "archive or set_aside is the directory %s itself", files->directory);
}

/* Under `order_by: name`, no file passes the one at `place`, which is still being written. */
static bool hold_back(const struct feed *feed, size_t place, struct error *error)
{
    const struct known_files *known = feed->known_files;
    const struct file *file = known->list.items[place];
    if (system_now_ms() - file->pending_since_ms < QUIET_WAIT_MS)
        return true;
    for (size_t i = place + 1; i < known->list.count; i++) {
        if (!known->list.items[i]->is_dealt_with)
            return error_set(error, "%s is still being written, and %s waits behind it", file->name,
                             known->list.items[i]->name);
    }
    return true;
}

static bool take_files(struct feed *feed, struct error *error)
{
    if (!check_destinations(&feed->route.settings->source.files, error))
        return false;
    const char *path = feed->route.settings->source.files.directory;
    DIR *directory = opendir(path);
    if (directory == NULL)
        return error_set_errno(error, "cannot read the directory %s", path);
    list_files(feed, directory);
    bool ok = true;
    for (size_t i = 0; ok && i < feed->known_files->list.count; i++) {
        struct file *file = feed->known_files->list.items[i];
        ok = file->is_dealt_with || take_file(feed, dirfd(directory), file, error);
        if (ok && !file->is_dealt_with && feed->route.settings->source.files.is_ordered_by_name) {
            ok = hold_back(feed, i, error);
            break;
        }
    }
    closedir(directory);
    return ok;
}

static bool check(const struct route_settings *route, struct error *warning, struct error *error)
{
    const char *directory = route->source.files.directory;
    if (access(directory, R_OK | X_OK) != 0)
        return error_set(error, "cannot read the directory %s", directory);
    if (access(directory, W_OK) != 0)
        error_set(warning, "cannot write to %s, so no file will be archived or set aside", directory);
    return check_destinations(&route->source.files, error);
}

static int64_t rest_ms(const struct route_settings *route)
{
    return route->source.files.every_ms;
}

const struct feed_kind FILES_FEED = {take_files, check, rest_ms};
