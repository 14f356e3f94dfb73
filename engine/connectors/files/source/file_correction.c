#include "connectors/files/source/file_correction.h"

#include "connectors/files/source/file_archive.h"
#include "connectors/files/source/file_refusal.h"
#include "connectors/files/source/file_rotation.h"
#include "connectors/files/source/file_waiting.h"
#include "connectors/files/source/settings.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static bool has_its_size_and_time(const struct stat *status, const struct awaited_file *awaited)
{
    return status->st_size == awaited->size && file_modified_ns(status) == awaited->modified_ns;
}

static bool read_correction(struct feed *feed, struct found_file *found, struct error *trouble,
                            struct error *error)
{
    int64_t before = feed->message_count;
    enum file_fate fate = file_read(feed, found, error);
    bool is_gone = false;
    switch (fate) {
    case FILE_INTERRUPTED:
        return error_prefix(error, "%s", found->aside_path);
    case FILE_TAKEN:
    case FILE_REPEATED:
    case FILE_KNOWN:
        log_info(&feed->log, "file_taken", "%s: %" PRId64 " messages", found->aside_path,
                 feed->message_count - before);
        feed->unit_count += fate == FILE_TAKEN;
        return file_put_away(feed, AT_FDCWD, found, NULL, &is_gone, error);
    case FILE_UNREADABLE:
    case FILE_STUCK:
        feed->set_aside_count++;
        file_refusal_log(feed, found, error->message);
        return file_leave_aside(feed, found, error->message, error);
    case FILE_GIVEN_UP:
        error_set(error, "it starts with what was given up before");
        break;
    case FILE_MISMATCHED:
    case FILE_UNFINISHED:
        break;
    }
    error_set(trouble, "%s: %s", found->aside_path, error->message);
    if (fate != FILE_UNFINISHED) {
        feed->misfit_status = *found->status;
        feed->misfit = *trouble;
    }
    return true;
}

static bool read_once_settled(struct feed *feed, int directory, struct found_file found, bool *has_twin,
                              struct error *trouble, struct error *error)
{
    const struct files_source_settings *settings = files_source_of(feed->route.settings);
    if (!feed_sleep(feed, settings->settle_ms - file_unchanged_ms(found.status), error))
        return false;
    found.descriptor = file_open(AT_FDCWD, found.aside_path);
    if (found.descriptor < 0) {
        if (errno != ENOENT)
            error_set_errno(trouble, "cannot open %s", found.aside_path);
        return true;
    }
    found.writers = file_writers(found.descriptor);
    found.may_be_in_mid_line = file_unchanged_ms(found.status) < settings->settle_line_ms;
    struct stat now;
    bool is_settled = fstat(found.descriptor, &now) == 0 && file_is_unchanged(found.status, &now) &&
                      found.writers != WRITERS_SOME;
    if (!is_settled)
        error_set(trouble, "%s is still being written", found.aside_path);
    bool ok = !is_settled || (file_find_twin(feed, directory, &found, has_twin, error) &&
                              (*has_twin || read_correction(feed, &found, trouble, error)));
    if (*has_twin)
        error_set(trouble,
                  "the correction is not read while %s/%s has the same bytes, since they would be sent "
                  "again after the versions that came between; remove that file from the directory",
                  settings->directory, found.name);
    close(found.descriptor);
    return ok;
}

bool file_take_correction(struct feed *feed, int directory, const struct awaited_file *awaited,
                          struct correction *correction, struct error *trouble, struct error *error)
{
    if (awaited->copy_number == 0 || awaited->grows)
        return true;
    char *path = file_aside_path(feed, awaited->name, awaited->copy_number);
    struct stat status;
    correction->is_aside = lstat(path, &status) == 0;
    struct found_file found = {awaited->name, .status = &status, .aside_path = path,
                               .aside_number = awaited->copy_number};
    bool ok = true;
    if (correction->is_aside && !S_ISREG(status.st_mode))
        error_set(trouble, "%s is not read, since it is no regular file", path);
    else if (correction->is_aside && file_is_unchanged(&feed->misfit_status, &status))
        *trouble = feed->misfit;
    else if (correction->is_aside && (!awaited->was_read || !has_its_size_and_time(&status, awaited)))
        ok = read_once_settled(feed, directory, found, &correction->has_twin, trouble, error);
    free(path);
    return ok;
}

bool file_is_awaited(struct feed *feed, int directory, struct file *file, const struct awaited_file *awaited,
                     bool *is, struct error *error)
{
    /* The reader compares such a file with the records that were taken of it. */
    *is = awaited->grows || awaited->record_count > 0;
    if (*is || file->differs_from == awaited->id)
        return true;
    int descriptor = file_open(directory, file->name);
    char *inode = file_describe_inode(descriptor);
    bool is_as_it_was = has_its_size_and_time(&file->status, awaited);
    /* A sender that overwrites a file keeps its inode. So the inode proves something only of a refused file
     * that has left the directory and come back. */
    bool has_stayed_refused = awaited->copy_number > 0 && !awaited->was_moved;
    *is = awaited->inode != NULL && inode != NULL
              ? strings_equal(inode, awaited->inode) && (is_as_it_was || !has_stayed_refused)
              : is_as_it_was;
    bool may_have_its_bytes =
        awaited->was_moved ? file->status.st_size == awaited->size : file->status.st_size >= awaited->size;
    bool ok = *is || descriptor < 0 || !may_have_its_bytes ||
              file_starts_with(feed, descriptor, awaited->size, awaited->digest, is, error);
    if (ok && !*is && descriptor >= 0)
        file->differs_from = awaited->id;
    free(inode);
    if (descriptor >= 0)
        close(descriptor);
    return ok;
}
