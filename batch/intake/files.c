/* `source.files`: looks through the directory, and moves each file on once it has been dealt with. */
#include "batch/intake/file_reader.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/table.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    NAMESAKES_MAX = 100000
};

struct file {
    struct table_entry entry; /* by its name */
    char *name;
    struct stat status;
    bool is_unfinished; /* an earlier turn stopped in it */
    bool is_dealt_with;
};

/* What the last turn found. A file that stays in the directory is not read again while it is unchanged. */
struct known_files {
    ARRAY_OF(struct file *) list;
    struct table by_name;
    int64_t resets;
    int64_t listed_ms;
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

/* Hidden files, and what editors and transfers call their unfinished ones, are never taken. */
static bool is_wanted(const char *pattern, const char *name)
{
    static const char *const unfinished[] = {".*", "~$*", "*.tmp", "*.part", "*.filepart", "*.crdownload"};
    for (size_t i = 0; i < COUNT_OF(unfinished); i++) {
        if (fnmatch(unfinished[i], name, FNM_CASEFOLD) == 0)
            return false;
    }
    return fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

static int compare_files(const void *left_place, const void *right_place)
{
    const struct file *left = *(struct file *const *)left_place;
    const struct file *right = *(struct file *const *)right_place;
    const struct timespec *times[] = {&left->status.st_mtim, &right->status.st_mtim};
    if (left->is_unfinished != right->is_unfinished)
        return left->is_unfinished ? -1 : 1;
    if (times[0]->tv_sec != times[1]->tv_sec)
        return times[0]->tv_sec < times[1]->tv_sec ? -1 : 1;
    if (times[0]->tv_nsec != times[1]->tv_nsec)
        return times[0]->tv_nsec < times[1]->tv_nsec ? -1 : 1;
    return strverscmp(left->name, right->name);
}

static void list_files(struct feed *feed, DIR *directory)
{
    const struct known_files *before = feed->known_files;
    struct known_files *found = NEW(struct known_files);
    found->resets = feed->place.resets;
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no other thread has this directory
    for (const struct dirent *entry; (entry = readdir(directory)) != NULL;) {
        struct stat status;
        if (!is_wanted(feed->route.settings->source.files.pattern, entry->d_name) ||
            fstatat(dirfd(directory), entry->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
            !S_ISREG(status.st_mode))
            continue;
        struct file *file = NEW(struct file);
        *file =
            (struct file){{.key = digest_of(bytes_of_string(entry->d_name))},
                          string_copy(entry->d_name),
                          status,
                          feed->place.open_file != NULL && strcmp(entry->d_name, feed->place.open_file) == 0,
                          false};
        struct table_entry *known = before == NULL || before->resets != found->resets
                                        ? NULL
                                        : table_find(&before->by_name, &file->entry.key);
        const struct file *earlier = known == NULL ? NULL : CONTAINER_OF(known, struct file, entry);
        file->is_dealt_with = earlier != NULL && earlier->is_dealt_with &&
                              file_is_unchanged(&earlier->status, &status) &&
                              earlier->status.st_ctim.tv_sec == status.st_ctim.tv_sec;
        table_insert(&found->by_name, &file->entry);
        *ARRAY_PUSH(found->list) = file;
    }
    if (found->list.count > 0)
        qsort((void *)found->list.items, found->list.count, sizeof(struct file *), compare_files);
    found->listed_ms = system_now_ms();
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
        file->is_dealt_with = path == NULL;
        free(path);
    }
    free(destination);
}

static bool conclude(struct feed *feed, int directory, struct file *file, int descriptor, struct error *error)
{
    int64_t before = feed->message_count;
    enum file_fate fate = file_read(feed, file->name, descriptor, &file->status, error);
    if (fate == FILE_INTERRUPTED)
        return error_prefix(error, "%s", file->name);
    if (fate == FILE_UNREADABLE)
        log_warning(&feed->log, "file_set_aside", "%s: %s", file->name, error->message);
    else if (fate == FILE_TAKEN)
        log_info(&feed->log, "file_taken", "%s: %" PRId64 " messages", file->name,
                 feed->message_count - before);
    else
        log_info(&feed->log, "file_repeated", "%s was taken before, and is not sent again", file->name);
    feed->unit_count += fate == FILE_TAKEN;
    feed->set_aside_count += fate == FILE_UNREADABLE;
    put_away(feed, directory, file, descriptor, fate == FILE_UNREADABLE ? error->message : NULL);
    return true;
}

/* How long the file must yet stay as it is. Its time may be that of another machine's clock. */
static int64_t unsettled_ms(const struct feed *feed, const struct stat *status)
{
    int64_t age_ms = system_wall_ms() - status->st_ctim.tv_sec * 1000 - status->st_ctim.tv_nsec / 1000000;
    return feed->route.settings->source.files.settle_ms -
           max_i64(age_ms, system_now_ms() - feed->known_files->listed_ms);
}

static bool take_file(struct feed *feed, int directory, struct file *file, struct error *error)
{
    /* It is waited for, so that a younger file does not overtake it. */
    if (!feed_sleep(feed, unsettled_ms(feed, &file->status), error))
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
