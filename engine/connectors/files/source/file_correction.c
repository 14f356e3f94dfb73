#include "connectors/files/source/file_correction.h"

#include "connectors/files/source/file_archive.h"
#include "connectors/files/source/file_refusal.h"
#include "connectors/files/source/file_rotation.h"
#include "connectors/files/source/file_waiting.h"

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

static bool read_once_settled(struct files_poll *poll, struct found_file found, struct error *error)
{
    struct feed *feed = poll->feed;
    const struct files_source_settings *settings = poll->settings;
    struct error *trouble = &poll->trouble;
    /* Those that have come by now are noted first, so that one with the correction's bytes is known as such.
     */
    if (!file_keep_waiting(feed, dirfd(poll->directory), error) ||
        !feed_sleep(feed, settings->settle_ms - file_unchanged_ms(found.status), error))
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
    bool ok = !is_settled || read_correction(feed, &found, trouble, error);
    close(found.descriptor);
    return ok;
}

/* Reads what lies in the awaited file's place once that has changed and settled. Sets `is_aside` if anything
 * lies there. */
static bool take_correction(struct files_poll *poll, const struct awaited_file *awaited, bool *is_aside,
                            struct error *error)
{
    struct feed *feed = poll->feed;
    if (awaited->copy_number == 0 || awaited->grows)
        return true;
    char *path = file_aside_path(feed, awaited->name, awaited->copy_number);
    struct stat status;
    *is_aside = lstat(path, &status) == 0;
    struct found_file found = {awaited->name, .status = &status, .aside_path = path,
                               .aside_number = awaited->copy_number, .why_aside = awaited->why};
    bool ok = true;
    if (*is_aside && !S_ISREG(status.st_mode))
        error_set(&poll->trouble, "%s is not read, since it is no regular file", path);
    else if (*is_aside && file_is_unchanged(&feed->misfit_status, &status))
        poll->trouble = feed->misfit;
    else if (*is_aside && (!awaited->was_read || !has_its_size_and_time(&status, awaited)))
        ok = read_once_settled(poll, found, error);
    free(path);
    return ok;
}

/* Whether the directory's `file` may be read in place of the awaited one, which does not lie aside. */
static bool is_awaited(struct feed *feed, int directory, struct file *file,
                       const struct awaited_file *awaited, bool *is, struct error *error)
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

static size_t place_of(const struct known_files *known, const char *name)
{
    size_t place = 0;
    while (place < known->list.count && !strings_equal(known->list.items[place]->name, name))
        place++;
    return place;
}

/* The route's state gives the refused file's row, so that is where it says that the file has left its place
 * aside, or that a newer one of its name has come. */
static bool note_whereabouts(struct feed *feed, const struct awaited_file *awaited, bool is_gone,
                             bool has_namesake, struct error *error)
{
    char *path = file_aside_path(feed, awaited->name, awaited->copy_number);
    struct buffer text = {0};
    if (is_gone)
        buffer_append_format(&text,
                             "the refused file is gone from %s (if a sender that mirrors its folder "
                             "has deleted it, put set_aside outside the directory)%s",
                             path, has_namesake ? "; " : "");
    if (has_namesake)
        buffer_append_format(
            &text,
            "a newer file of its name waits in the directory: if that is the repaired one, move it to %s",
            path);
    bool is_news = false;
    bool ok = intake_store_file_stayed(feed->store, awaited->id, text.size > 0 ? buffer_string(&text) : NULL,
                                       &is_news, error);
    if (is_news && is_gone)
        log_warning(&feed->log, "file_gone", "%s: %s", awaited->name, buffer_string(&text));
    buffer_deinit(&text);
    free(path);
    return ok;
}

/* Sets `has_namesake` if the directory has another file of its name. */
static bool try_awaited_file(struct files_poll *poll, const struct awaited_file *awaited, bool *has_namesake,
                             struct error *error)
{
    struct feed *feed = poll->feed;
    for (size_t i = 0; awaited->is_reading && i < poll->versions.count; i++) {
        const struct waiting_file *version = &poll->versions.items[i];
        if (strings_equal(version->name, awaited->name) && version->copy_name != NULL &&
            bytes_equal(digest_bytes(&version->digest), digest_bytes(&awaited->digest)) &&
            file_is_overwritten(feed, version))
            return file_take_overwritten(feed, version, true, error);
    }
    bool is_aside = false;
    if (!take_correction(poll, awaited, &is_aside, error))
        return false;
    const struct known_files *known = feed->memory;
    size_t place = place_of(known, awaited->name);
    struct file *file = place < known->list.count ? known->list.items[place] : NULL;
    bool is_back = false;
    if (!is_aside && file != NULL &&
        !is_awaited(feed, dirfd(poll->directory), file, awaited, &is_back, error))
        return false;
    *has_namesake = file != NULL && !is_back;
    if (awaited->was_moved && !note_whereabouts(feed, awaited, !is_aside && !is_back, *has_namesake, error))
        return false;
    if (!is_back && !is_aside && awaited->was_read && !awaited->was_moved && !awaited->grows)
        return file_note_loss(feed, awaited, error);
    if (!is_back)
        return is_aside || !awaited->is_reading ||
               file_refuse_as_missing(feed, awaited->id, &(struct found_file){.name = awaited->name},
                                      awaited->record_count, error);
    /* Another process may have begun it since this one last looked. */
    if ((file->phase < PHASE_STUCK || awaited->is_reading) && !file_take(poll, file, error))
        return false;
    if (file->phase < PHASE_DEALT_WITH)
        file_let_pass(poll, place);
    return true;
}

static void explain_wait(struct files_poll *poll, const struct awaited_file *awaited, bool has_namesake)
{
    char *path = file_aside_path(poll->feed, awaited->name, awaited->copy_number);
    if (has_namesake)
        error_set(&poll->trouble,
                  "%s/%s waits, since it may be the sender's next file; the correction of the one that was "
                  "refused belongs at %s, so move it there if that is what it is, or give the refused one up "
                  "with siding skip-file",
                  poll->settings->directory, awaited->name, path);
    /* The route's state says so by itself, but a single pull must not seem to have found nothing to do. */
    else if (poll->feed->is_once)
        error_set(&poll->trouble, "%s was %s: %s", awaited->name,
                  awaited->was_moved ? "set aside" : "refused", awaited->why);
    free(path);
}

bool file_take_awaited(struct files_poll *poll, bool *is_waiting, struct error *error)
{
    struct intake_store *store = poll->feed->store;
    struct awaited_file awaited = {0};
    bool has_namesake = false;
    bool ok = intake_store_awaited_file(store, &awaited, error) &&
              (awaited.name == NULL || (try_awaited_file(poll, &awaited, &has_namesake, error) &&
                                        intake_store_awaited_file(store, &awaited, error)));
    *is_waiting = awaited.name != NULL;
    if (ok && awaited.why != NULL && poll->trouble.message[0] == '\0')
        explain_wait(poll, &awaited, has_namesake);
    awaited_file_deinit(&awaited);
    return ok;
}
