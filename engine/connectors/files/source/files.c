/* `source.files`: looks at the directory, and takes its files and their kept versions in order. */
#include "base/system.h"
#include "connectors/files/source/file_archive.h"
#include "connectors/files/source/file_correction.h"
#include "connectors/files/source/file_order.h"
#include "connectors/files/source/file_turn.h"
#include "connectors/files/source/file_waiting.h"

#include <unistd.h>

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

static bool has_to_stop(const struct files_poll *poll)
{
    return poll->is_held ||
           (poll->feed->route.settings->waits_for_refused && poll->feed->set_aside_count > 0);
}

static bool came_before(const struct waiting_file *version, const struct file *file)
{
    return version->id != 0 &&
           (strings_equal(version->name, file->name) || version->modified_ns <= file->place_ns);
}

/* The upload that overwrites a version may be the sender's second try at it. Sets `is_held` until that shows.
 */
static void wait_for_retry(struct files_poll *poll, const struct waiting_file *version)
{
    const struct file *upload = file_possible_retry(poll->feed, version);
    if (upload == NULL)
        return;
    poll->is_held = poll->feed->is_unsettled = true;
    if (upload->pending_since_ms + poll->settings->warn_after_ms <= system_now_ms())
        error_set(&poll->trouble, "waiting for %s: it is still being written", upload->name);
}

/* Takes the overwritten versions that came before `file`, or all of them if that is NULL. */
static bool take_versions_before(struct files_poll *poll, const struct file *file, struct error *error)
{
    size_t count = poll->versions.count;
    while (file != NULL && count > 0 && !came_before(&poll->versions.items[count - 1], file))
        count--;
    for (size_t i = 0; i < count && !has_to_stop(poll); i++) {
        struct waiting_file *version = &poll->versions.items[i];
        if (version->id != 0)
            wait_for_retry(poll, version);
        if (poll->is_held)
            break;
        if (version->id != 0 && !file_take_overwritten(poll->feed, version, false, error))
            return false;
        version->id = 0;
    }
    return true;
}

static bool take_files_in_order(struct files_poll *poll, struct error *error)
{
    const struct known_files *known = poll->feed->memory;
    bool waits = poll->feed->route.settings->waits_for_refused;
    for (size_t i = 0; i < known->list.count; i++) {
        struct file *file = known->list.items[i];
        if (file->phase < PHASE_GIVEN_UP && !take_versions_before(poll, file, error))
            return false;
        if (has_to_stop(poll))
            return true;
        /* On a route that waits, a stuck file comes here only if it was given up, which reading it shows. */
        bool is_due = file->phase < PHASE_STUCK || (waits && file->phase == PHASE_STUCK);
        if (is_due && !file_must_wait(poll, file) && !file_take(poll, file, error))
            return false;
        if (file->phase < PHASE_DEALT_WITH && !file_let_pass(poll, i))
            return true;
    }
    return take_versions_before(poll, NULL, error);
}

static bool take_files_and_versions(struct files_poll *poll, struct error *error)
{
    struct feed *feed = poll->feed;
    waiting_files *versions = &poll->versions;
    if (versions->count == 0)
        return take_files_in_order(poll, error);
    /* The second try at an upload takes the place of the first. */
    if (!file_keep_waiting(feed, dirfd(poll->directory), error) ||
        !file_load_waiting(feed, versions, error) || !file_order_sort(feed, dirfd(poll->directory), error))
        return false;
    for (size_t i = 0; i < versions->count; i++) {
        if (!file_is_overwritten(feed, &versions->items[i]))
            versions->items[i].id = 0;
    }
    return take_files_in_order(poll, error) && file_load_waiting(feed, versions, error);
}

static bool take_listed_files(struct files_poll *poll, struct error *error)
{
    struct feed *feed = poll->feed;
    bool is_waiting = false;
    if (!file_order_sort(feed, dirfd(poll->directory), error) ||
        !file_load_waiting(feed, &poll->versions, error) ||
        !file_restore_copies(feed, dirfd(poll->directory), &poll->versions, error) ||
        (feed->route.settings->waits_for_refused && !file_take_awaited(poll, &is_waiting, error)) ||
        (!is_waiting && !take_files_and_versions(poll, error)))
        return false;
    return !(is_waiting || has_to_stop(poll)) || file_keep_waiting(feed, dirfd(poll->directory), error);
}

static bool take_files(struct feed *feed, struct error *error)
{
    struct files_poll poll = {feed, .settings = files_source_of(feed->route.settings)};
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
