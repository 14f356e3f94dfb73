#include "connectors/files/source/file_archive.h"

#include "connectors/files/source/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/sendfile.h>
#include <unistd.h>

enum {
    NAMESAKES_MAX = 100000,
    WATCH_MS = 60 * 60 * 1000,
};

/* In the directory. It has the originals of files that were copied to another file system, since what is
 * written to a deleted file is lost. */
static const char KEPT[] = ".siding-watched";
/* Among the files that lie aside. It has the corrections that were taken, where there is no archive. */
static const char TAKEN[] = "taken";
/* In the same place. It has the copies of files that wait for a refused one. */
static const char WAITING[] = "waiting";

static bool copy_file(int source, const char *path)
{
    struct stat status;
    if (fstat(source, &status) != 0)
        return false;
    int copy = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, (status.st_mode & 0666) | 0600);
    if (copy < 0)
        return false;
    ssize_t count = 1;
    for (off_t offset = 0; count > 0;)
        count = sendfile(copy, source, &offset, 1 << 30);
    /* Its time tells whether a file that lies aside has been corrected. */
    if (count == 0 && fstat(source, &status) == 0)
        futimens(copy, (struct timespec[]){status.st_atim, status.st_mtim});
    bool ok = count == 0 && fsync(copy) == 0;
    int failure = errno;
    close(copy);
    if (!ok)
        unlink(path);
    errno = failure;
    return ok;
}

/* For a file system that cannot be told not to replace a file, such as NFS, the name is looked up first. */
static bool rename_to_free_name(int from_directory, const char *from, int to_directory, const char *to)
{
    if (renameat2(from_directory, from, to_directory, to, RENAME_NOREPLACE) == 0)
        return true;
    if (errno != EINVAL)
        return false;
    struct stat status;
    if (fstatat(to_directory, to, &status, AT_SYMLINK_NOFOLLOW) != 0)
        return errno == ENOENT && renameat(from_directory, from, to_directory, to) == 0;
    errno = EEXIST;
    return false;
}

/* Release with free(). */
static char *numbered_path(const char *folder, const char *name, int number)
{
    return number == 1 ? string_format("%s/%s", folder, name)
                       : string_format("%s/%s.%d", folder, name, number);
}

/* Release with free(). */
static char *aside_folder(const struct feed *feed)
{
    const struct files_source_settings *settings = files_source_of(feed->route.settings);
    return settings->set_aside != NULL ? string_copy(settings->set_aside)
                                       : string_format("%s/set-aside", settings->directory);
}

char *file_aside_path(const struct feed *feed, const char *name, int number)
{
    char *folder = aside_folder(feed);
    char *path = numbered_path(folder, name, number);
    free(folder);
    return path;
}

int file_next_aside_number(const struct feed *feed, const char *name)
{
    for (int number = 1;; number++) {
        char *path = file_aside_path(feed, name, number);
        bool is_free = faccessat(AT_FDCWD, path, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
        free(path);
        if (is_free || number == NAMESAKES_MAX)
            return number;
    }
}

char *file_waiting_path(const struct feed *feed, const char *copy_name)
{
    char *folder = aside_folder(feed);
    char *path = string_format("%s/%s/%s", folder, WAITING, copy_name);
    free(folder);
    return path;
}

static bool make_folder(const char *path)
{
    return access(path, F_OK) == 0 || mkdir(path, 0777) == 0 || errno == EEXIST;
}

bool file_copy_to_waiting(const struct feed *feed, int descriptor, const char *path, struct error *error)
{
    char *aside = aside_folder(feed);
    char *folder = file_aside_path(feed, WAITING, 1);
    bool ok = (make_folder(aside) && make_folder(folder) && copy_file(descriptor, path)) ||
              error_set_errno(error, "cannot write to %s", folder);
    free(folder);
    free(aside);
    return ok;
}

static const char *place_of(const struct found_file *file)
{
    return file->aside_path != NULL ? file->aside_path : file->name;
}

/* Never replaces a file: a second orders.csv becomes orders.csv.2. On another file system it only makes a
 * copy, and sets `is_copied`. Returns the new path, to release with free(). */
static char *move_file(int directory, const struct found_file *file, const char *destination, bool *is_copied)
{
    if (!make_folder(destination))
        return NULL;
    for (int number = 1; number <= NAMESAKES_MAX; number++) {
        char *path = numbered_path(destination, file->name, number);
        bool is_moved = rename_to_free_name(directory, place_of(file), AT_FDCWD, path);
        *is_copied = !is_moved && errno == EXDEV && copy_file(file->descriptor, path);
        int failure = errno;
        if (is_moved || *is_copied)
            return path;
        free(path);
        errno = failure;
        if (failure != EEXIST)
            break;
    }
    return NULL;
}

/* Release with free(). */
static char *reason_path(const char *path)
{
    return string_format("%s.reason.txt", path);
}

static void write_reason(const char *path, const char *reason)
{
    char *name = reason_path(path);
    int note = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0666);
    if (note >= 0) {
        dprintf(note, "Siding set this file aside: %s.\n", reason);
        close(note);
    }
    free(name);
}

static bool may_grow(const struct found_file *file)
{
    struct stat now;
    return file->descriptor >= 0 &&
           (file_writers(file->descriptor) != WRITERS_NONE || fstat(file->descriptor, &now) != 0 ||
            !file_is_unchanged(file->status, &now));
}

static char *last_part_of(const char *path)
{
    return string_copy(strrchr(path, '/') + 1);
}

/* Takes the original of a copy out of the directory. */
static bool remove_original(const struct feed *feed, int directory, const struct found_file *file,
                            struct watched_file *watched)
{
    if (!file_is_still_at(directory, place_of(file), file->status))
        return true;
    if (!may_grow(file))
        return unlinkat(directory, place_of(file), 0) == 0;
    char *kept = string_format("%s/%s", files_source_of(feed->route.settings)->directory, KEPT);
    bool is_copied = false;
    char *path = move_file(directory, file, kept, &is_copied);
    int failure = errno;
    watched->is_kept = path != NULL && !is_copied;
    watched->name = watched->is_kept ? last_part_of(path) : NULL;
    free(path);
    free(kept);
    errno = failure;
    return watched->is_kept;
}

/* No rename can be told which file to move, so a sender may have replaced or rewritten it since it was last
 * looked at. Sets `is_other` if so, and moves it back. Fails if yet another file has its name by then. */
static bool undo_if_other(struct feed *feed, int directory, const struct found_file *file, const char *path,
                          bool *is_other, struct error *error)
{
    struct stat now;
    *is_other = lstat(path, &now) == 0 && !file_is_unchanged(file->status, &now);
    if (!*is_other || rename_to_free_name(AT_FDCWD, path, directory, place_of(file)))
        return true;
    error_set(error, "it came just as the one before it was put away, and was moved unread to %s", path);
    struct error why = *error;
    struct file_facts facts = {file->name, .modified_ns = file_modified_ns(&now), .size = now.st_size};
    return intake_store_waiting_add(feed->store, &facts, NULL, why.message, error) &&
           error_set(error, "%s: %s", file->name, why.message);
}

/* Returns NULL, or the new path to release with free(). */
static char *move_away(struct feed *feed, int directory, const struct found_file *file,
                       const char *destination, bool *is_copied, struct watched_file *watched,
                       struct error *error)
{
    char *path = move_file(directory, file, destination, is_copied);
    if (path != NULL && (!*is_copied || remove_original(feed, directory, file, watched)))
        return path;
    error_set_errno(error, "cannot move it to %s", destination);
    log_warning(&feed->log, "file_not_moved", "%s: %s", place_of(file), error->message);
    free(path);
    return NULL;
}

bool file_put_away(struct feed *feed, int directory, const struct found_file *file, const char *reason,
                   bool *is_gone, struct error *error)
{
    const struct files_source_settings *settings = files_source_of(feed->route.settings);
    char *destination = reason == NULL ? string_copy(settings->archive) : aside_folder(feed);
    if (destination == NULL && file->aside_path != NULL)
        destination = file_aside_path(feed, TAKEN, 1);
    struct watched_file watched = {.inode = (int64_t)file->status->st_ino, .size = file->status->st_size};
    struct error failure = {0};
    bool is_copied = false;
    char *path = destination != NULL && file_is_still_at(directory, place_of(file), file->status)
                     ? move_away(feed, directory, file, destination, &is_copied, &watched, &failure)
                     : NULL;
    bool is_other = false;
    bool ok = path == NULL || is_copied || undo_if_other(feed, directory, file, path, &is_other, error);
    *is_gone = path != NULL && !is_other;
    if (*is_gone && reason != NULL)
        write_reason(path, reason);
    if (*is_gone && reason == NULL && !is_copied && may_grow(file))
        watched.name = last_part_of(path);
    if (*is_gone)
        ok = intake_store_file_moved(feed->store, file->row_id, file->name, &watched, WATCH_MS, error);
    if (reason != NULL && failure.message[0] != '\0') {
        error_prefix(&failure, "it was left in the directory, where the sender's next file can overwrite it");
        ok = intake_store_file_stayed(feed->store, file->row_id, failure.message, &(bool){false}, error);
    }
    if (*is_gone && file->aside_path != NULL) {
        char *note = reason_path(file->aside_path);
        unlink(note);
        free(note);
    }
    free(watched.name);
    free(path);
    free(destination);
    return ok;
}

bool file_leave_aside(struct feed *feed, const struct found_file *file, const char *reason,
                      struct error *error)
{
    write_reason(file->aside_path, reason);
    return intake_store_file_moved(feed->store, file->row_id, file->name, &(struct watched_file){0}, 0,
                                   error);
}

static bool bring_back(struct feed *feed, int directory, const struct watched_file *file, const char *path,
                       struct error *trouble, struct error *error)
{
    bool may_return = file->home != NULL && strchr(file->home, '/') == NULL &&
                      faccessat(directory, file->home, F_OK, AT_SYMLINK_NOFOLLOW) != 0;
    if (may_return && !intake_store_watch_ended(feed->store, file, true, error))
        return false;
    if (may_return && rename_to_free_name(AT_FDCWD, path, directory, file->home)) {
        log_warning(&feed->log, "file_grew_in_archive",
                    "%s was moved away before it was whole, and is brought back", file->home);
        return intake_store_watch_ended(feed->store, file, false, error);
    }
    error_set(
        trouble,
        "%s has grown since it was taken, and cannot go on under its name; what follows its first %" PRId64
        " bytes has not been sent; put those records into a new file, and remove this one",
        path, file->size);
    return true;
}

static bool watch(struct feed *feed, int directory, const struct watched_file *file, struct error *trouble,
                  struct error *error)
{
    const struct files_source_settings *settings = files_source_of(feed->route.settings);
    if (strchr(file->name, '/') != NULL || (!file->is_kept && settings->archive == NULL))
        return intake_store_watch_ended(feed->store, file, false, error);
    char *path = file->is_kept ? string_format("%s/%s/%s", settings->directory, KEPT, file->name)
                               : string_format("%s/%s", settings->archive, file->name);
    struct stat now;
    bool is_there = lstat(path, &now) == 0 && (int64_t)now.st_ino == file->inode;
    bool ok = true;
    if (is_there && now.st_size > file->size) {
        ok = bring_back(feed, directory, file, path, trouble, error);
    } else if (!is_there || file->is_over) {
        if (is_there && file->is_kept)
            unlink(path);
        ok = intake_store_watch_ended(feed->store, file, false, error);
    }
    free(path);
    return ok;
}

bool file_watch_archive(struct feed *feed, int directory, struct error *trouble, struct error *error)
{
    watched_files files = {0};
    bool ok = intake_store_watched_files(feed->store, &files, error);
    for (size_t i = 0; i < files.count; i++) {
        ok = ok && feed_wait(feed, 0, error) && watch(feed, directory, &files.items[i], trouble, error);
        free(files.items[i].name);
        free(files.items[i].home);
    }
    free(files.items);
    return ok;
}
