/* Writes each message as a file, which appears whole or not at all. Disks block, so threads do the writing.
 */
#include "base/system.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "connectors/files/target/settings.h"
#include "message/unicode.h"
#include "target/pending.h"
#include "target/preview.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    WRITERS = 4
};

/* It has its own copy of all, since a stuck disk can keep it past its deadline. */
struct job {
    struct list link;
    struct writing *writing; /* NULL once that has ended. The loop's */
    struct buffer name;
    struct buffer body;
    int64_t deadline_ms;
    int failure; /* an errno */
};

struct writing {
    struct pending pending;
    struct job *job;
};

struct files_target {
    struct target target;
    struct event_base *base;
    const struct files_target_settings *settings;
    struct list writings;
    int wakeup;
    struct event *news;
    pthread_t writers[WRITERS];

    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t has_work;
    struct list waiting;
    struct list done;
    bool is_ending;
};

static void job_free(struct job *job)
{
    list_remove(&job->link);
    buffer_deinit(&job->name);
    buffer_deinit(&job->body);
    free(job);
}

static bool write_all(int file, struct bytes content)
{
    for (struct reader rest = {.rest = content}; rest.rest.size > 0;) {
        ssize_t written = write(file, rest.rest.data, rest.rest.size);
        if (written < 0)
            return false;
        reader_bytes(&rest, (size_t)written);
    }
    return fsync(file) == 0;
}

static bool has_content(int directory, const char *name, struct bytes content)
{
    int file = openat(directory, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (file < 0)
        return false;
    uint8_t chunk[16384];
    struct reader rest = {.rest = content};
    ssize_t size;
    while ((size = read(file, chunk, sizeof chunk)) > 0 &&
           bytes_equal(reader_bytes(&rest, (size_t)size), (struct bytes){chunk, (size_t)size}))
        continue;
    close(file);
    return size == 0 && rest.rest.size == 0;
}

/* Returns an errno. The same content under the name is this message's own, from an earlier try. */
static int give_name(const struct files_target_settings *settings, int directory, const char *draft,
                     const struct job *job)
{
    const char *name = buffer_string(&job->name);
    if (system_now_ms() >= job->deadline_ms)
        return ETIMEDOUT;
    if (!settings->waits)
        return renameat(directory, draft, directory, name) == 0 ? 0 : errno;
    /* Windows shares have no hard links, and NFS does not know this kind of rename. */
    int failure = renameat2(directory, draft, directory, name, RENAME_NOREPLACE) == 0 ? 0 : errno;
    if (failure == EINVAL || failure == ENOSYS)
        failure = linkat(directory, draft, directory, name, 0) == 0 ? 0 : errno;
    return failure == EEXIST && has_content(directory, name, buffer_bytes(&job->body)) ? 0 : failure;
}

static int write_file(const struct files_target_settings *settings, const struct job *job)
{
    int directory = open(settings->directory, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (directory < 0)
        return errno;
    char draft[48];
    (void)snprintf(draft, sizeof draft, ".siding-%" PRIx64 ".tmp", (uint64_t)system_token());
    int file = openat(directory, draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    int failure = file >= 0 && write_all(file, buffer_bytes(&job->body)) ? 0 : errno;
    if (file >= 0)
        close(file);
    if (failure == 0)
        failure = give_name(settings, directory, draft, job);
    unlinkat(directory, draft, 0);
    if (failure == 0 && fsync(directory) != 0 && errno != EINVAL)
        failure = errno;
    close(directory);
    return failure;
}

static void *run_writer(void *context)
{
    struct files_target *files = context;
    pthread_mutex_lock(&files->lock);
    while (!files->is_ending) {
        struct job *job = LIST_HEAD_OF(&files->waiting, struct job, link);
        if (job == NULL) {
            pthread_cond_wait(&files->has_work, &files->lock);
            continue;
        }
        list_remove(&job->link);
        pthread_mutex_unlock(&files->lock);
        job->failure = write_file(files->settings, job);
        pthread_mutex_lock(&files->lock);
        list_append(&files->done, &job->link);
        wakeup_signal(files->wakeup);
    }
    pthread_mutex_unlock(&files->lock);
    return NULL;
}

static void report(struct writing *writing, int failure, bool is_in_doubt)
{
    char reason[128];
    char *summary = failure == EEXIST ? string_copy("another file of that name is still there")
                                      : string_format("cannot write the file: %s",
                                                      strerror_r(failure, reason, sizeof reason));
    enum outcome_class class = failure == EEXIST ? OUTCOME_TRANSIENT : OUTCOME_OUTAGE;
    if (failure == EISDIR || failure == ENAMETOOLONG || failure == EINVAL || failure == EFBIG)
        class = OUTCOME_PERMANENT;
    writing->job->writing = NULL;
    pending_finish(&writing->pending, &(struct outcome){.class = failure == 0 ? OUTCOME_SUCCESS : class,
                                                        .summary = summary,
                                                        .is_in_doubt = is_in_doubt});
    free(summary);
}

static void on_news(evutil_socket_t wakeup, short what, void *context)
{
    (void)what;
    struct files_target *files = context;
    struct list done;
    list_init(&done);
    wakeup_clear(wakeup);
    pthread_mutex_lock(&files->lock);
    list_move_all(&done, &files->done);
    pthread_mutex_unlock(&files->lock);
    LIST_EACH (job, &done, struct job, link) {
        if (job->writing != NULL)
            report(job->writing, job->failure, false);
        job_free(job);
    }
}

/* A writer that has the job may be stuck in the very call that gives the file its name. */
static void on_due(struct pending *pending)
{
    struct writing *writing = CONTAINER_OF(pending, struct writing, pending);
    struct files_target *files = CONTAINER_OF(pending->target, struct files_target, target);
    struct job *job = writing->job;
    pthread_mutex_lock(&files->lock);
    bool is_being_written = list_is_empty(&job->link);
    list_remove(&job->link);
    pthread_mutex_unlock(&files->lock);
    report(writing, ETIMEDOUT, is_being_written);
    if (!is_being_written)
        job_free(job);
}

static const char *escape_for_name(struct buffer *out, struct bytes value)
{
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] == '/' || value.data[i] == '\\' || value.data[i] < ' ' || value.data[i] == 0x7f)
            return "holds a slash or a control character";
    }
    buffer_append_bytes(out, value);
    return unicode_is_utf8(value) ? NULL : "is not UTF-8";
}

static bool make_name(const struct files_target_settings *settings, const struct message *message,
                      struct buffer *name, struct buffer *reason)
{
    if (settings->name == NULL)
        identity_append_uuid(&message->identity, name);
    else if (!template_expand(&settings->name_template, message, escape_for_name, name, reason))
        return false;
    if (buffer_string(name)[0] == '.' || name->size > NAME_MAX)
        buffer_append_string(reason, "it would start with a dot, or have over 255 bytes");
    return reason->size == 0;
}

static void files_send(struct target *target, const struct send *send)
{
    struct files_target *files = CONTAINER_OF(target, struct files_target, target);
    struct pending *pending =
        pending_new(sizeof(struct writing), target, &files->writings, files->base, send, on_due);
    struct job *job = NEW(struct job);
    list_init(&job->link);
    struct buffer reason = {0};
    if (make_name(files->settings, send->message, &job->name, &reason)) {
        job->writing = CONTAINER_OF(pending, struct writing, pending);
        job->writing->job = job;
        job->deadline_ms = send->deadline_ms;
        buffer_append_bytes(&job->body, send->message->body);
        pthread_mutex_lock(&files->lock);
        list_append(&files->waiting, &job->link);
        pthread_cond_signal(&files->has_work);
        pthread_mutex_unlock(&files->lock);
    } else {
        pending_fail_soon(pending, OUTCOME_PERMANENT, "cannot make the file's name: %s",
                          buffer_string(&reason));
        job_free(job);
    }
    buffer_deinit(&reason);
}

static struct target *files_new(struct event_base *base, const struct route_settings *route,
                                const struct target_settings *target, const struct log *log)
{
    (void)route, (void)log;
    struct files_target *files = NEW(struct files_target);
    *files = (struct files_target){.base = base, .settings = target->settings, .wakeup = wakeup_open()};
    list_init(&files->writings);
    list_init(&files->waiting);
    list_init(&files->done);
    pthread_mutex_init(&files->lock, NULL);
    pthread_cond_init(&files->has_work, NULL);
    files->news = event_new(base, files->wakeup, EV_READ | EV_PERSIST, on_news, files);
    event_add(files->news, NULL);
    for (size_t i = 0; i < WRITERS; i++) {
        files->writers[i] = thread_start(run_writer, files);
    }
    return &files->target;
}

static void files_free(struct target *target)
{
    struct files_target *files = CONTAINER_OF(target, struct files_target, target);
    pthread_mutex_lock(&files->lock);
    files->is_ending = true;
    pthread_cond_broadcast(&files->has_work);
    pthread_mutex_unlock(&files->lock);
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(files->writers[i], NULL);
    list_move_all(&files->done, &files->waiting);
    LIST_EACH (job, &files->done, struct job, link)
        job_free(job);
    LIST_EACH (pending, &files->writings, struct pending, link)
        pending_free(pending);
    event_free(files->news);
    close(files->wakeup);
    pthread_cond_destroy(&files->has_work);
    pthread_mutex_destroy(&files->lock);
    free(files);
}

static bool files_check(const struct target_settings *target, struct error *warning, struct error *error)
{
    (void)warning;
    const struct files_target_settings *settings = target->settings;
    const char *directory = settings->directory;
    return access(directory, W_OK | X_OK) == 0 || error_set_errno(error, "cannot write to %s", directory);
}

static bool files_preview(const struct route_settings *route, const struct target_settings *target,
                          const struct send *send, struct buffer *out, struct buffer *reason)
{
    (void)route;
    const struct files_target_settings *settings = target->settings;
    struct buffer name = {0};
    bool ok = make_name(settings, send->message, &name, reason);
    buffer_append_format(out, "file: %s/%s\n", settings->directory, buffer_string(&name));
    preview_body(out, send->message->body);
    buffer_deinit(&name);
    return ok;
}

const struct target_adapter FILES_TARGET = {files_new, files_send, files_free, files_check, files_preview};
