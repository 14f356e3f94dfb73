/* `source.files`: gives each file of the directory its turn, and says what the route waits for. */
#include "base/numbers.h"
#include "base/system.h"
#include "connectors/files/source/file_archive.h"
#include "connectors/files/source/file_correction.h"
#include "connectors/files/source/file_list.h"
#include "connectors/files/source/file_names.h"
#include "connectors/files/source/file_refusal.h"
#include "connectors/files/source/file_rotation.h"
#include "connectors/files/source/file_waiting.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

struct poll {
    struct feed *feed;
    const struct files_source_settings *settings;
    DIR *directory;
    ARRAY_OF(const char *) waiting_names; /* of files whose rotated forms have something left to send */
    /* Those that were noted during a wait. One that this poll has dealt with has the id 0. */
    waiting_files versions;
    char *skipped_name;   /* whose next form goes first, or NULL */
    bool has_namesake;    /* of the awaited file, which is another */
    struct error trouble; /* fails the poll, once the other files have had theirs */
};

static int64_t unchanged_ms(const struct file *file)
{
    return max_i64(file_unchanged_ms(&file->status), system_now_ms() - file->unchanged_since_ms);
}

static bool may_be_in_mid_line(const struct poll *poll, const struct file *file)
{
    return unchanged_ms(file) < poll->settings->settle_line_ms;
}

static void report_taken(struct feed *feed, const struct found_file *found, enum file_fate fate,
                         int64_t count)
{
    if (fate == FILE_TAKEN)
        log_info(&feed->log, "file_taken", "%s: %" PRId64 " messages%s", found->name, count,
                 found->replaces_its_start ? "; it starts with the records of the file that it replaces, "
                                             "which only same_by: arrival sends again"
                                           : "");
    else if (fate == FILE_REPEATED)
        log_info(&feed->log, "file_repeated", "%s was taken before, and is not sent again%s", found->name,
                 files_source_of(feed->route.settings)->same_by == SAME_FILE_BY_ARRIVAL
                     ? ""
                     : "; with same_by: arrival, each file that arrives is new");
    feed->unit_count += fate == FILE_TAKEN;
}

/* Logs the reason when it is a new one. */
static void leave(struct feed *feed, struct file *file, enum file_phase phase, const char *reason)
{
    file->phase = phase;
    if (strings_equal(file->reason, reason))
        return;
    free(file->reason);
    file->reason = string_copy(reason);
    if (phase == PHASE_STUCK)
        log_warning(&feed->log, "file_stuck", "%s: %s", file->name, reason);
    else if (reason != NULL)
        log_info(&feed->log, phase == PHASE_WRITTEN ? "file_waiting" : "file_line_open", "%s: %s", file->name,
                 reason);
}

static bool put_away(struct poll *poll, struct file *file, const struct found_file *found, const char *reason,
                     struct error *error)
{
    bool is_gone = false;
    bool ok = file_put_away(poll->feed, dirfd(poll->directory), found, reason, &is_gone, error);
    leave(poll->feed, file, is_gone ? PHASE_GONE : PHASE_DEALT_WITH, NULL);
    return ok;
}

static bool conclude(struct poll *poll, struct file *file, struct found_file *found, struct error *error)
{
    struct feed *feed = poll->feed;
    int64_t before = feed->message_count;
    enum file_fate fate = file_read(feed, found, error);
    report_taken(feed, found, fate, feed->message_count - before);
    feed->set_aside_count += fate == FILE_UNREADABLE || fate == FILE_STUCK || fate == FILE_MISMATCHED;
    if (fate == FILE_INTERRUPTED)
        return error_prefix(error, "%s", file->name);
    if (fate == FILE_UNREADABLE) {
        file_refusal_log(feed, found, error->message);
        return put_away(poll, file, found, error->message, error);
    }
    if (fate == FILE_TAKEN)
        file->pending_since_ms = system_now_ms();
    enum file_phase waiting = found->has_open_line ? PHASE_IN_MID_LINE : PHASE_DOUBTED;
    waiting = found->is_busy ? PHASE_WRITTEN : waiting;
    if (fate == FILE_STUCK || fate == FILE_MISMATCHED) {
        found->is_corrected_in_place |= fate == FILE_MISMATCHED;
        char *reason = file_refusal_explain(feed, found, error->message);
        leave(feed, file, PHASE_STUCK, reason);
        free(reason);
        return true;
    }
    if (fate == FILE_GIVEN_UP)
        leave(feed, file, PHASE_GIVEN_UP, NULL);
    else if (fate == FILE_UNFINISHED)
        leave(feed, file, waiting, error->message);
    else if (found->has_open_line)
        leave(feed, file, waiting, "its last line has no end yet");
    else if (found->is_busy)
        leave(feed, file, PHASE_FOLLOWED, NULL);
    else
        return put_away(poll, file, found, NULL, error);
    feed->is_unsettled |= fate == FILE_UNFINISHED && found->is_busy && !found->has_namesake;
    return true;
}

static bool look_at(struct poll *poll, struct file *file, int descriptor, const struct stat *now,
                    struct error *error)
{
    struct feed *feed = poll->feed;
    bool has_changed = !file_is_unchanged(&file->status, now);
    struct found_file found = {file->name, descriptor, &file->status, .writers = file_writers(descriptor)};
    found.is_busy = has_changed || found.writers == WRITERS_SOME;
    if (has_changed && (descriptor < 0 || now->st_ino != file->status.st_ino ||
                        file_list_lacks_rotation(feed, poll->directory, file->name))) {
        feed->is_unsettled = true;
        leave(feed, file, PHASE_WRITTEN, "it is still being written");
        return true;
    }
    if (!has_changed && found.is_busy && (file->phase == PHASE_WRITTEN || file->phase == PHASE_FOLLOWED)) {
        feed->is_unsettled |= file->phase == PHASE_WRITTEN;
        file->closed_since_ms = system_now_ms();
        return true;
    }
    if (has_changed) {
        file->status = *now;
        file->unchanged_since_ms = system_now_ms();
    }
    /* A single pull has seen nothing before, and goes by the file's age. */
    int64_t age_ms = feed->is_once ? file_age_ms(descriptor) : 0;
    found.may_be_a_copy = !file->is_traced && file->first_name == NULL;
    found.may_be_in_mid_line = may_be_in_mid_line(poll, file);
    found.was_long_closed =
        max_i64(system_now_ms() - file->closed_since_ms, age_ms) >= poll->settings->settle_line_ms;
    if (!conclude(poll, file, &found, error))
        return false;
    if (found.writers != WRITERS_NONE || !found.ends_in_whole_line)
        file->closed_since_ms = system_now_ms();
    if (found.is_busy && !found.has_namesake)
        file->pending_since_ms = min_i64(file->pending_since_ms, system_now_ms() - age_ms);
    return true;
}

static bool take_file(struct poll *poll, struct file *file, struct error *error)
{
    int directory = dirfd(poll->directory);
    if ((file->phase == PHASE_IN_MID_LINE || file->phase == PHASE_DOUBTED) && may_be_in_mid_line(poll, file))
        return true;
    /* It is waited for, so that a younger file does not overtake it. */
    if (!feed_sleep(poll->feed, poll->settings->settle_ms - unchanged_ms(file), error) ||
        (!file->is_traced &&
         !file_trace_rotation(poll->feed, directory, file->name, &file->first_name, error)))
        return false;
    int descriptor = file_open(directory, file->name);
    int failure = errno;
    error_set_errno(error, "cannot open it");
    struct stat now;
    bool is_there = descriptor >= 0 ? fstat(descriptor, &now) == 0
                                    : fstatat(directory, file->name, &now, AT_SYMLINK_NOFOLLOW) == 0;
    poll->feed->is_unsettled |= !is_there;
    bool ok =
        !is_there || ((descriptor >= 0 || failure == EACCES || !file_is_unchanged(&file->status, &now)) &&
                      look_at(poll, file, descriptor, &now, error));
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

static bool must_wait(const struct poll *poll, const struct file *file)
{
    char *base = poll->waiting_names.count > 0 ? file_name_before_rotation(file->name) : NULL;
    bool is = false;
    for (size_t i = 0; i < poll->waiting_names.count && !is; i++) {
        const char *waiting = poll->waiting_names.items[i];
        is = strings_equal(waiting, file->name) || strings_equal(waiting, file->first_name) ||
             strings_equal(waiting, base);
    }
    free(base);
    return is;
}

/* Says what is wrong with the file at `place`, which has something left. Returns whether later files may pass
 * it. */
static bool let_pass(struct poll *poll, size_t place)
{
    const struct known_files *known = poll->feed->memory;
    const struct file *file = known->list.items[place];
    if (file->phase == PHASE_GIVEN_UP) {
        if (poll->trouble.message[0] == '\0')
            error_set(
                &poll->trouble,
                "%s has changed since it was given up, and no file of that name that starts with the same "
                "records is read, even a repaired one; have its writer start a new file without them; or, to "
                "send the rest after all, cut it back to the records that were taken, wait until the route "
                "is running, and then put the repaired file there",
                file->name);
        return true;
    }
    bool stops_all = poll->settings->is_ordered_by_name || file->phase == PHASE_DOUBTED ||
                     (file->phase == PHASE_WRITTEN && strings_equal(file->name, poll->skipped_name));
    const struct file *next = NULL;
    for (size_t i = place + 1; stops_all && next == NULL && i < known->list.count; i++)
        next = known->list.items[i]->phase < PHASE_GIVEN_UP ? known->list.items[i] : NULL;
    if (file->first_name != NULL && file->phase != PHASE_FOLLOWED)
        *ARRAY_PUSH(poll->waiting_names) = file->first_name;

    bool is_for_line = file->phase == PHASE_IN_MID_LINE || file->phase == PHASE_DOUBTED;
    int64_t overdue_ms = system_now_ms() - poll->settings->warn_after_ms;
    bool is_overdue =
        file->pending_since_ms + (is_for_line ? poll->settings->settle_line_ms : 0) <= overdue_ms;
    if (file->phase == PHASE_STUCK)
        error_set(&poll->trouble, "%s: %s", file->name, file->reason);
    else if (poll->trouble.message[0] != '\0')
        return !stops_all;
    else if (next != NULL && !is_for_line && (is_overdue || next->pending_since_ms <= overdue_ms))
        error_set(&poll->trouble, "%s is still being written, and %s waits behind it", file->name,
                  next->name);
    else if (is_overdue && file->reason != NULL)
        error_set(&poll->trouble, "waiting for %s: %s", file->name, file->reason);
    return !stops_all;
}

static size_t place_of(const struct known_files *known, const char *name)
{
    size_t place = 0;
    while (place < known->list.count && !strings_equal(known->list.items[place]->name, name))
        place++;
    return place;
}

static void explain_namesake(struct poll *poll, const struct awaited_file *awaited)
{
    char *path = file_aside_path(poll->feed, awaited->name, awaited->copy_number);
    error_set(&poll->trouble,
              "%s/%s waits, since it may be the sender's next file; the correction of the one that was "
              "refused belongs at %s, so move it there if that is what it is, or give the refused one up "
              "with siding skip-file",
              poll->settings->directory, awaited->name, path);
    free(path);
}

/* Release with free(). */
static char *advise_on_namesake(const struct poll *poll, const struct awaited_file *awaited)
{
    size_t count = 0;
    for (size_t i = 0; i < poll->versions.count; i++) {
        const struct waiting_file *version = &poll->versions.items[i];
        count += strings_equal(version->name, awaited->name) && file_is_overwritten(poll->feed, version);
    }
    if (count == 0)
        return string_copy("a newer file of its name waits in the directory: if that replaces it, run siding "
                           "skip-file, and the newer one is read in its place");
    char *path = file_aside_path(poll->feed, awaited->name, awaited->copy_number);
    char *advice =
        string_format("a newer file of its name waits in the directory, but after skip-file %zu kept %s "
                      "first: if the newer file is the repaired one, move it to %s instead",
                      count, count == 1 ? "version of that name goes" : "versions of that name go", path);
    free(path);
    return advice;
}

/* The route's state gives the refused file's row, so that is where a newer file of its name is mentioned. */
static bool note_namesake(struct poll *poll, const struct awaited_file *awaited, bool is_twin,
                          struct error *error)
{
    char *advice = poll->has_namesake && !is_twin ? advise_on_namesake(poll, awaited) : NULL;
    bool ok = intake_store_file_stayed(poll->feed->store, awaited->id,
                                       is_twin ? poll->trouble.message : advice, &(bool){false}, error);
    free(advice);
    return ok;
}

static bool try_awaited_file(struct poll *poll, const struct awaited_file *awaited, struct error *error)
{
    struct feed *feed = poll->feed;
    for (size_t i = 0; awaited->is_reading && i < poll->versions.count; i++) {
        const struct waiting_file *version = &poll->versions.items[i];
        if (strings_equal(version->name, awaited->name) && version->copy_name != NULL &&
            bytes_equal(digest_bytes(&version->digest), digest_bytes(&awaited->digest)) &&
            file_is_overwritten(feed, version))
            return file_take_overwritten(feed, version, true, error);
    }
    struct correction correction = {0};
    if (!file_take_correction(feed, dirfd(poll->directory), awaited, &correction, &poll->trouble, error))
        return false;
    bool is_aside = correction.is_aside;
    const struct known_files *known = feed->memory;
    size_t place = place_of(known, awaited->name);
    struct file *file = place < known->list.count ? known->list.items[place] : NULL;
    bool is_back = false;
    if (!is_aside && file != NULL &&
        !file_is_awaited(feed, dirfd(poll->directory), file, awaited, &is_back, error))
        return false;
    poll->has_namesake = file != NULL && !is_back;
    if ((awaited->was_moved || correction.has_twin) &&
        !note_namesake(poll, awaited, correction.has_twin, error))
        return false;
    if (!is_back && !is_aside && awaited->was_read && !awaited->was_moved && !awaited->grows)
        return file_note_loss(feed, awaited, error);
    if (!is_back)
        return is_aside || !awaited->is_reading ||
               file_refuse_as_missing(feed, awaited->id, &(struct found_file){.name = awaited->name},
                                      awaited->record_count, error);
    /* Another process may have begun it since this one last looked. */
    if ((file->phase < PHASE_STUCK || awaited->is_reading) && !take_file(poll, file, error))
        return false;
    if (file->phase < PHASE_DEALT_WITH)
        let_pass(poll, place);
    return true;
}

/* Gives the file that was refused, or begun and not finished, its turn before all others. Leaves `awaited`
 * without a name if they may follow. */
static bool take_awaited_file(struct poll *poll, struct awaited_file *awaited, struct error *error)
{
    struct intake_store *store = poll->feed->store;
    return intake_store_awaited_file(store, awaited, error) &&
           (awaited->name == NULL ||
            (try_awaited_file(poll, awaited, error) && intake_store_awaited_file(store, awaited, error)));
}

static bool has_to_stop(const struct poll *poll)
{
    return poll->feed->route.settings->waits_for_refused && poll->feed->set_aside_count > 0;
}

static bool take_version(struct poll *poll, struct waiting_file *version, struct error *error)
{
    bool ok =
        version->id == 0 || has_to_stop(poll) || file_take_overwritten(poll->feed, version, false, error);
    version->id = 0;
    return ok;
}

/* Takes the overwritten versions that came before `file`, or all of them if that is NULL. */
static bool take_versions_before(struct poll *poll, const struct file *file, struct error *error)
{
    size_t count = poll->versions.count;
    while (file != NULL && count > 0 && !strings_equal(poll->versions.items[count - 1].name, file->name) &&
           poll->versions.items[count - 1].modified_ns > file_modified_ns(&file->status))
        count--;
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = take_version(poll, &poll->versions.items[i], error);
    return ok;
}

/* Brings the versions up to date, and moves those that the directory still has behind the array's end. */
static bool find_overwritten(struct poll *poll, size_t *all_count, struct error *error)
{
    waiting_files *versions = &poll->versions;
    bool ok = versions->count == 0 || (file_keep_waiting(poll->feed, dirfd(poll->directory), error) &&
                                       file_load_waiting(poll->feed, versions, error));
    *all_count = versions->count;
    versions->count = 0;
    for (size_t i = 0; i < *all_count; i++) {
        struct waiting_file version = versions->items[i];
        if (file_is_overwritten(poll->feed, &version)) {
            versions->items[i] = versions->items[versions->count];
            versions->items[versions->count++] = version;
        }
    }
    return ok;
}

/* The next file with the name of one that was just skipped takes that one's place in the order. */
static bool put_replacement_first(struct poll *poll, struct error *error)
{
    struct intake_store *store = poll->feed->store;
    bool ok = intake_store_skipped_file(store, &poll->skipped_name, error);
    for (size_t i = 0; ok && i < poll->versions.count; i++) {
        if (strings_equal(poll->versions.items[i].name, poll->skipped_name))
            ok = take_version(poll, &poll->versions.items[i], error) &&
                 intake_store_skipped_file(store, &poll->skipped_name, error);
    }
    const struct known_files *known = poll->feed->memory;
    struct file *file = poll->skipped_name == NULL ? NULL : file_list_find(known, poll->skipped_name);
    if (file != NULL) {
        memmove((void *)(known->list.items + 1), (void *)known->list.items,
                place_of(known, file->name) * sizeof(struct file *));
        known->list.items[0] = file;
    }
    return ok;
}

static bool take_files_in_order(struct poll *poll, struct error *error)
{
    const struct known_files *known = poll->feed->memory;
    bool waits = poll->feed->route.settings->waits_for_refused;
    if (waits && !put_replacement_first(poll, error))
        return false;
    for (size_t i = 0; i < known->list.count; i++) {
        struct file *file = known->list.items[i];
        if (file->phase < PHASE_GIVEN_UP && !strings_equal(file->name, poll->skipped_name) &&
            !take_versions_before(poll, file, error))
            return false;
        if (has_to_stop(poll))
            return true;
        /* On a route that waits, a stuck file comes here only if it was given up, which reading it shows. */
        bool is_due = file->phase < PHASE_STUCK || (waits && file->phase == PHASE_STUCK);
        if (is_due && !must_wait(poll, file) && !take_file(poll, file, error))
            return false;
        if (file->phase < PHASE_DEALT_WITH && !let_pass(poll, i))
            return true;
    }
    return take_versions_before(poll, NULL, error);
}

static bool take_files_and_versions(struct poll *poll, struct error *error)
{
    size_t all_count = 0;
    bool ok = find_overwritten(poll, &all_count, error) && take_files_in_order(poll, error);
    poll->versions.count = all_count;
    return ok && (all_count == 0 || file_load_waiting(poll->feed, &poll->versions, error));
}

static bool take_listed_files(struct poll *poll, struct error *error)
{
    struct feed *feed = poll->feed;
    struct awaited_file awaited = {0};
    bool ok = file_load_waiting(feed, &poll->versions, error) &&
              (!feed->route.settings->waits_for_refused || take_awaited_file(poll, &awaited, error)) &&
              (awaited.name != NULL || take_files_and_versions(poll, error));
    if (ok && (awaited.name != NULL || has_to_stop(poll)))
        ok = file_keep_waiting(feed, dirfd(poll->directory), error);
    if (ok && awaited.why != NULL && poll->has_namesake && poll->trouble.message[0] == '\0')
        explain_namesake(poll, &awaited);
    /* The route's state says so by itself, but a single pull must not seem to have found nothing to do. */
    if (ok && feed->is_once && awaited.why != NULL && poll->trouble.message[0] == '\0')
        error_set(&poll->trouble, "%s was %s: %s", awaited.name, awaited.was_moved ? "set aside" : "refused",
                  awaited.why);
    awaited_file_deinit(&awaited);
    return ok;
}

static bool take_files(struct feed *feed, struct error *error)
{
    struct poll poll = {feed, .settings = files_source_of(feed->route.settings)};
    if (!check_destinations(poll.settings, error))
        return false;
    poll.directory = opendir(poll.settings->directory);
    if (poll.directory == NULL)
        return error_set_errno(error, "cannot read the directory %s", poll.settings->directory);
    bool ok = file_watch_archive(feed, dirfd(poll.directory), &poll.trouble, error) &&
              file_list_renew(feed, poll.directory, error) && take_listed_files(&poll, error);
    closedir(poll.directory);
    free((void *)poll.waiting_names.items);
    waiting_files_deinit(&poll.versions);
    free(poll.skipped_name);
    feed->has_refused = ok && poll.trouble.message[0] != '\0';
    return feed->has_refused ? error_set(error, "%s", poll.trouble.message) : ok;
}

static bool check(const struct route_settings *route, struct error *warning, struct error *error)
{
    const char *directory = files_source_of(route)->directory;
    if (access(directory, R_OK | X_OK) != 0)
        return error_set(error, "cannot read the directory %s", directory);
    if (access(directory, W_OK) != 0)
        error_set(warning, "cannot write to %s, so no file will be archived or set aside", directory);
    return check_destinations(files_source_of(route), error);
}

static int64_t rest_ms(const struct route_settings *route)
{
    return files_source_of(route)->every_ms;
}

const struct feed_kind FILES_FEED = {
    .poll = take_files, .check = check, .rest_ms = rest_ms, .free_memory = known_files_free};
