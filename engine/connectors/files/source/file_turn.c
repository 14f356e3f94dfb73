#include "connectors/files/source/file_turn.h"

#include "base/numbers.h"
#include "base/system.h"
#include "connectors/files/source/file_archive.h"
#include "connectors/files/source/file_names.h"
#include "connectors/files/source/file_refusal.h"
#include "connectors/files/source/file_rotation.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <unistd.h>

static int64_t unchanged_ms(const struct file *file)
{
    return max_i64(file_unchanged_ms(&file->status), system_now_ms() - file->unchanged_since_ms);
}

static bool may_be_in_mid_line(const struct files_poll *poll, const struct file *file)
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

static bool put_away(struct files_poll *poll, struct file *file, const struct found_file *found,
                     const char *reason, struct error *error)
{
    bool is_gone = false;
    bool ok = file_put_away(poll->feed, dirfd(poll->directory), found, reason, &is_gone, error);
    leave(poll->feed, file, is_gone ? PHASE_GONE : PHASE_DEALT_WITH, NULL);
    return ok;
}

static bool conclude(struct files_poll *poll, struct file *file, struct found_file *found,
                     struct error *error)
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
    file->is_log = found->is_busy && (fate != FILE_UNFINISHED || found->has_open_line);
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

static bool look_at(struct files_poll *poll, struct file *file, int descriptor, const struct stat *now,
                    struct error *error)
{
    struct feed *feed = poll->feed;
    bool has_changed = !file_is_unchanged(&file->status, now);
    struct found_file found = {file->name, descriptor, &file->status, .writers = file_writers(descriptor)};
    found.is_busy = has_changed || found.writers == WRITERS_SOME;
    if (has_changed && (descriptor < 0 || file->is_noted || now->st_ino != file->status.st_ino ||
                        file_list_lacks_rotation(feed, poll->directory, file->name))) {
        feed->is_unsettled = true;
        file->is_log = false;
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

bool file_take(struct files_poll *poll, struct file *file, struct error *error)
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

bool file_must_wait(const struct files_poll *poll, const struct file *file)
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

bool file_let_pass(struct files_poll *poll, size_t place)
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
                     (file->phase == PHASE_WRITTEN && !file->is_log);
    const struct file *next = NULL;
    for (size_t i = place + 1; stops_all && next == NULL && i < known->list.count; i++)
        next = known->list.items[i]->phase < PHASE_GIVEN_UP ? known->list.items[i] : NULL;
    poll->is_held |= next != NULL || file->phase == PHASE_DOUBTED;
    if (file->first_name != NULL && file->phase != PHASE_FOLLOWED)
        *ARRAY_PUSH(poll->waiting_names) = file->first_name;

    bool is_for_line = file->phase == PHASE_IN_MID_LINE || file->phase == PHASE_DOUBTED;
    int64_t overdue_ms = system_now_ms() - poll->settings->warn_after_ms;
    bool is_overdue =
        file->pending_since_ms + (is_for_line ? poll->settings->settle_line_ms : 0) <= overdue_ms;
    /* A single pull must not seem to have found nothing to do. */
    is_overdue |= poll->feed->is_once && file->phase == PHASE_DOUBTED;
    if (file->phase == PHASE_STUCK)
        error_set(&poll->trouble, "%s: %s", file->name, file->reason);
    else if (poll->trouble.message[0] != '\0')
        return !stops_all;
    else if (next != NULL && !is_for_line && (is_overdue || next->pending_since_ms <= overdue_ms))
        error_set(&poll->trouble, "%s waits behind %s: %s", next->name, file->name,
                  file->phase == PHASE_WRITTEN ? file->reason : "it is still being written");
    else if (is_overdue && file->reason != NULL)
        error_set(&poll->trouble, "waiting for %s: %s", file->name, file->reason);
    return !stops_all;
}
