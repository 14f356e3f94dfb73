#include "connectors/files/source/file_waiting.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/files/source/file_archive.h"
#include "connectors/files/source/file_names.h"
#include "connectors/files/source/file_passes.h"
#include "connectors/files/source/file_refusal.h"
#include "connectors/files/source/file_rotation.h"
#include "connectors/files/source/last_line.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum {
    COPIES_MAX = 1000,
    COPY_BYTES_MAX = 1 << 30,
};

static bool has_been_read(const struct file *file)
{
    return file->was_read || file->phase > PHASE_STUCK || file->phase == PHASE_FOLLOWED;
}

static bool has_size_and_time(const struct stat *status, const struct waiting_file *version)
{
    return status->st_size == version->size && file_modified_ns(status) == version->modified_ns;
}

bool file_is_overwritten(const struct feed *feed, const struct waiting_file *version)
{
    const struct file *file = file_list_find(feed->memory, version->name);
    return version->has_later || file == NULL || !has_size_and_time(&file->status, version);
}

const struct file *file_possible_retry(const struct feed *feed, const struct waiting_file *version)
{
    const struct file *file = file_list_find(feed->memory, version->name);
    bool may_be = file != NULL && !version->has_later && !file->is_noted && !has_been_read(file) &&
                  !files_source_of(feed->route.settings)->follows;
    return may_be ? file : NULL;
}

/* Returns NULL if it has no copy, or a path to release with free(). */
static char *copy_path(const struct feed *feed, const struct waiting_file *version)
{
    return version->copy_name == NULL || strchr(version->copy_name, '/') != NULL
               ? NULL
               : file_waiting_path(feed, version->copy_name);
}

static bool forget(struct feed *feed, const struct waiting_file *version, struct error *error)
{
    char *path = copy_path(feed, version);
    bool ok = intake_store_waiting_end(feed->store, version->id, NULL, error);
    if (ok && path != NULL)
        unlink(path);
    free(path);
    return ok;
}

bool file_load_waiting(struct feed *feed, waiting_files *versions, struct error *error)
{
    if (!intake_store_waiting_files(feed->store, &(struct file_facts){0}, NULL, versions, error))
        return false;
    bool has_forgotten = false;
    for (size_t i = 0; i < versions->count; i++) {
        const struct waiting_file *version = &versions->items[i];
        if (!version->was_read && (file_is_overwritten(feed, version) ||
                                   !has_been_read(file_list_find(feed->memory, version->name))))
            continue;
        if (!feed_wait(feed, 0, error) || !forget(feed, version, error))
            return false;
        has_forgotten = true;
    }
    return !has_forgotten ||
           intake_store_waiting_files(feed->store, &(struct file_facts){0}, NULL, versions, error);
}

/* Sets `has_changed` if the version is left without a copy. */
static bool restore_copy(struct feed *feed, int directory, const struct waiting_file *version,
                         const char *path, bool *has_changed, struct error *error)
{
    const struct file *file = file_list_find(feed->memory, version->name);
    int original =
        file != NULL && file->status.st_size == version->size ? file_open(directory, file->name) : -1;
    bool is_there = false;
    bool ok =
        original < 0 || file_starts_with(feed, original, version->size, version->digest, &is_there, error);
    struct error why = {0};
    bool is_copied = ok && is_there && file_copy_to_waiting(feed, original, path, &why);
    if (original >= 0)
        close(original);
    if (is_copied && !file_is_still_at(directory, file->name, &file->status)) {
        unlink(path); /* the next poll sees what it has become */
    } else if (is_copied) {
        /* A copy is known by its time. */
        struct timespec time = {version->modified_ns / 1000000000, version->modified_ns % 1000000000};
        utimensat(AT_FDCWD, path, (struct timespec[]){time, time}, AT_SYMLINK_NOFOLLOW);
        log_warning(&feed->log, "file_gone", "%s: its copy %s was gone, and has been made again",
                    version->name, path);
    } else if (ok) {
        error_set(&why,
                  "its copy %s is gone, and it was overwritten or removed while it waited (if a sender "
                  "that mirrors its folder has deleted the copy, put set_aside outside the directory)",
                  path);
        log_warning(&feed->log, "file_gone", "%s: %s", version->name,
                    is_there ? "its copy is gone, and cannot be made again" : why.message);
        *has_changed = true;
        ok = intake_store_waiting_copy_gone(feed->store, version->id, why.message, !is_there, error);
    }
    return ok;
}

bool file_restore_copies(struct feed *feed, int directory, waiting_files *versions, struct error *error)
{
    bool ok = true;
    bool has_changed = false;
    for (size_t i = 0; ok && i < versions->count; i++) {
        char *path = copy_path(feed, &versions->items[i]);
        if (path != NULL && access(path, F_OK) != 0 && errno == ENOENT)
            ok = restore_copy(feed, directory, &versions->items[i], path, &has_changed, error);
        free(path);
    }
    return ok && (!has_changed || file_load_waiting(feed, versions, error));
}

/* Whether a file that starts with all the bytes of `version` is the second try at an upload that broke off in
 * mid-line. One that changes meanwhile is asked about again at the next poll. */
static bool is_retry(struct file_reader *reader, const struct waiting_file *version)
{
    enum split_kind kind = reader->feed->route.settings->split.compiled.kind;
    bool was_cut = false;
    return (kind == SPLIT_LINES || kind == SPLIT_CSV) && strings_equal(reader->facts.name, version->name) &&
           reader->file->descriptor >= 0 && reader->end > version->size &&
           last_line_goes_on(file_input(reader), version->size, &was_cut, &(struct error){0}) && was_cut;
}

/* Whether a file that starts with all the bytes of `version` makes its copy needless. */
static bool may_go_on_from(const struct feed *feed, const struct file_facts *facts,
                           const struct waiting_file *version)
{
    const struct files_source_settings *settings = files_source_of(feed->route.settings);
    bool is_namesake = strings_equal(facts->name, version->name);
    bool is_same_inode = facts->inode != NULL && strings_equal(facts->inode, version->inode);
    if (facts->size < version->size || (is_same_inode && !is_namesake))
        return facts->size >= version->size; /* it was renamed */
    if (settings->same_by == SAME_FILE_BY_ARRIVAL)
        return false;
    return (is_namesake && facts->size == version->size) ||
           (feed->route.settings->split.by != NULL &&
            (settings->archive == NULL || is_same_inode || !is_namesake));
}

/* A sender may upload the same bytes again. They keep their first place, and the directory's file is a
 * repeat. */
static bool is_sent_again(const struct file_facts *facts, const struct waiting_file *version)
{
    return strings_equal(facts->name, version->name) && facts->size == version->size &&
           facts->modified_ns > version->modified_ns && version->copy_name != NULL;
}

/* Forgets the versions that this file goes on from, and sets its `is_noted` if one of them stands for it. */
static bool forget_shorter_forms(struct file_reader *reader, struct file *listed, struct error *error)
{
    struct feed *feed = reader->feed;
    const struct found_file *file = reader->file;
    waiting_files versions = {0};
    char *base = file_name_before_rotation(file->name);
    bool ok = intake_store_waiting_files(feed->store, &reader->facts, base, &versions, error);
    for (size_t i = 0; ok && i < versions.count; i++) {
        const struct waiting_file *version = &versions.items[i];
        bool may_be_retry = is_retry(reader, version);
        bool goes_on = false;
        if (strings_equal(file->name, version->name) && has_size_and_time(file->status, version) &&
            strings_equal(reader->facts.inode, version->inode))
            listed->is_noted = true;
        else if (file->descriptor >= 0 && (may_be_retry || may_go_on_from(feed, &reader->facts, version)) &&
                 (strings_equal(file->name, version->name) || file_is_overwritten(feed, version)))
            ok = file_starts_with(feed, file->descriptor, version->size, version->digest, &goes_on, error);
        if (ok && goes_on && is_sent_again(&reader->facts, version))
            listed->is_noted = true;
        else if (ok && goes_on)
            ok = forget(feed, version, error);
        if (goes_on && may_be_retry) {
            listed->place_ns = min_i64(listed->place_ns, version->modified_ns);
            listed->begun_ns = 0;
        }
    }
    waiting_files_deinit(&versions);
    free(base);
    return ok;
}

static bool copy_and_note(struct file_reader *reader, const struct waiting_totals *totals,
                          struct error *error)
{
    struct feed *feed = reader->feed;
    const struct found_file *file = reader->file;
    char *name = string_format("%" PRId64 "-%.200s", system_wall_ms(), file->name);
    char *path = file_waiting_path(feed, name);
    struct error why = {0};
    bool has_copy = false;
    if (file->descriptor < 0)
        error_set(&why, "it could not be opened");
    else if (totals->copy_count >= COPIES_MAX || totals->copy_bytes + reader->end > COPY_BYTES_MAX)
        error_set(&why, "a route keeps at most %d copies, of 1 GiB in all", COPIES_MAX);
    else
        has_copy = file_copy_to_waiting(feed, file->descriptor, path, &why);
    if (!has_copy)
        error_prefix(&why, "it was overwritten while it waited, and Siding has no copy");
    /* Hashing fails if the file has changed, so it comes after the copy. */
    bool ok = true;
    if (file->descriptor >= 0) {
        struct hasher *hasher = hasher_new();
        ok = file_hash_bytes(reader, 0, reader->end, hasher, NULL, error);
        reader->facts.digest = hasher_finish(hasher);
    }
    if (!ok && has_copy)
        unlink(path);
    ok = ok && intake_store_waiting_add(feed->store, &reader->facts, has_copy ? name : NULL,
                                        has_copy ? NULL : why.message, error);
    free(path);
    free(name);
    return ok;
}

static bool keep(struct feed *feed, int directory, struct file *file, struct error *error)
{
    int64_t unchanged_ms =
        max_i64(file_unchanged_ms(&file->status), system_now_ms() - file->unchanged_since_ms);
    if (!feed_sleep(feed, files_source_of(feed->route.settings)->settle_ms - unchanged_ms, error))
        return false;
    struct found_file found = {file->name, file_open(directory, file->name), .status = &file->status};
    char *inode = file_describe_inode(found.descriptor);
    int64_t size = file->status.st_size;
    struct file_reader reader = {feed, &found, "keeping", size,
                                 .facts = {file->name, inode, file_modified_ns(&file->status), .size = size}};
    struct waiting_totals totals = {0};
    bool ok = forget_shorter_forms(&reader, file, error) &&
              intake_store_waiting_check(feed->store, &reader.facts, &file->was_read, &totals, error);
    if (ok && !file->is_noted && !file->was_read && file_writers(found.descriptor) != WRITERS_SOME &&
        file_is_still_at(directory, file->name, &file->status)) {
        file->is_noted = copy_and_note(&reader, &totals, error);
        /* If it has changed, the next poll sees what it has become. */
        ok = file->is_noted || !file_is_still_at(directory, file->name, &file->status);
    }
    free(inode);
    if (found.descriptor >= 0)
        close(found.descriptor);
    return ok;
}

bool file_keep_waiting(struct feed *feed, int directory, struct error *error)
{
    const struct known_files *known = feed->memory;
    for (size_t i = 0; i < known->list.count; i++) {
        struct file *file = known->list.items[i];
        if (!file->is_noted && !has_been_read(file) &&
            !(feed_wait(feed, 0, error) && keep(feed, directory, file, error)))
            return false;
    }
    return true;
}

/* For a file that could not be opened, `error` says why. Sets `loss` if the copy is not to be read. */
static bool read_copy(struct feed *feed, struct found_file *found, struct error *loss, struct error *error)
{
    int64_t before = feed->message_count;
    enum file_fate fate = file_read(feed, found, error);
    bool is_gone = false;
    if (fate == FILE_TAKEN || fate == FILE_REPEATED || fate == FILE_KNOWN) {
        log_info(&feed->log, "file_taken", "%s, as it was before it was overwritten: %" PRId64 " messages",
                 found->name, feed->message_count - before);
        feed->unit_count += fate == FILE_TAKEN;
        return files_source_of(feed->route.settings)->archive == NULL ||
               file_put_away(feed, AT_FDCWD, found, NULL, &is_gone, error);
    }
    if (fate == FILE_GIVEN_UP)
        error_set(loss, "it starts with what was given up before, and has not been sent; a copy is at %s",
                  found->aside_path);
    if (fate != FILE_UNREADABLE)
        return fate == FILE_GIVEN_UP || error_prefix(error, "%s", found->name);
    feed->set_aside_count++;
    file_refusal_log(feed, found, error->message);
    if (found->descriptor < 0)
        return true;
    /* A copy that has stayed is the only one, so it must not be forgotten. */
    return file_put_away(feed, AT_FDCWD, found, error->message, &is_gone, error) &&
           (is_gone || error_set(error, "cannot set %s aside", found->aside_path));
}

/* `next` is the directory's file of that name, or NULL. */
static void explain_removal(const char *path, const struct file *next, struct error *error)
{
    error_set(error, "it was %s while it waited, and has not been sent; %s%s",
              next == NULL ? "removed from the directory"
                           : "replaced by a file that has been read (take that one out of the directory "
                             "before you send this one)",
              path == NULL ? "Siding has no copy" : "a copy is at ", path == NULL ? "" : path);
}

bool file_take_overwritten(struct feed *feed, const struct waiting_file *version, bool is_begun,
                           struct error *error)
{
    const struct file *next = file_list_find(feed->memory, version->name);
    char *path = copy_path(feed, version);
    /* A person may have taken it away on purpose, or have put a correction over it, so a person decides. One
     * that equals a correction is a repeat or is refused, so it is not sent unasked either. */
    bool is_read_anyway = is_begun || (version->equals_correction && path != NULL);
    bool has_vanished = !is_read_anyway && (next == NULL ? !version->has_later : has_been_read(next));
    struct stat status = {.st_size = version->size,
                          .st_mtim = {version->modified_ns / 1000000000, version->modified_ns % 1000000000}};
    struct found_file found = {version->name,
                               path == NULL || has_vanished ? -1 : file_open(AT_FDCWD, path),
                               &status,
                               .aside_path = path,
                               .aside_number = file_next_aside_number(feed, version->name),
                               .is_kept_copy = true};
    if (has_vanished)
        explain_removal(path, next, error);
    else if (path == NULL)
        error_set(error, "%s", version->why_no_copy);
    else if (found.descriptor < 0 || fstat(found.descriptor, &status) != 0)
        error_set_errno(error, "it was overwritten while it waited, and its copy %s cannot be opened", path);
    bool is_new_loss = found.descriptor < 0 && (path != NULL || !version->has_later);
    struct error loss = is_new_loss ? *error : (struct error){0};
    bool ok =
        read_copy(feed, &found, &loss, error) &&
        (loss.message[0] != '\0' ? intake_store_waiting_end(feed->store, version->id, loss.message, error)
                                 : forget(feed, version, error));
    if (found.descriptor >= 0)
        close(found.descriptor);
    free(path);
    return ok;
}
