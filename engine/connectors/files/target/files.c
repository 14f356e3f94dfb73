/* The files target writes each message as a file, which appears whole or not at all. Disks block, so a pool
 * of threads does the writing, and the route's loop only keeps the deadlines. */
#include "base/pool.h"
#include "base/system.h"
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

/* A stuck disk can keep a job past its send's deadline, so the job has its own copy of the message. */
struct file_job {
    struct job job;
    struct request *request; /* Only the loop uses it. It is NULL once the send has had its outcome. */
    const struct files_target_settings *settings;
    struct buffer name;
    struct buffer body;
    int64_t deadline_ms;
    int failure; /* an errno */
};

struct request {
    struct pending pending;
    struct file_job *job;
};

struct files_target {
    struct target target;
    const struct files_target_settings *settings;
    struct pool *writers;
};

static void job_free(struct file_job *job)
{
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
                     const struct file_job *job)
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

static int write_file(const struct files_target_settings *settings, const struct file_job *job)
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

static void work(struct job *pool_job)
{
    struct file_job *job = CONTAINER_OF(pool_job, struct file_job, job);
    job->failure = write_file(job->settings, job);
}

static void report(struct request *request, int failure, bool is_in_doubt)
{
    char reason[128];
    char *summary = failure == EEXIST ? string_copy("another file of that name is still there")
                                      : string_format("cannot write the file: %s",
                                                      strerror_r(failure, reason, sizeof reason));
    enum outcome_class class = failure == EEXIST ? OUTCOME_TRANSIENT : OUTCOME_OUTAGE;
    if (failure == EISDIR || failure == ENAMETOOLONG || failure == EINVAL || failure == EFBIG)
        class = OUTCOME_PERMANENT;
    request->job->request = NULL;
    pending_finish(&request->pending, &(struct outcome){.class = failure == 0 ? OUTCOME_SUCCESS : class,
                                                        .summary = summary,
                                                        .is_in_doubt = is_in_doubt});
    free(summary);
}

static void on_done(struct job *pool_job)
{
    struct file_job *job = CONTAINER_OF(pool_job, struct file_job, job);
    if (job->request != NULL)
        report(job->request, job->failure, false);
    job_free(job);
}

/* A writer that has the job may be stuck in the very call that gives the file its name. */
static void on_due(struct pending *pending)
{
    struct request *request = CONTAINER_OF(pending, struct request, pending);
    struct files_target *files = CONTAINER_OF(pending->target, struct files_target, target);
    struct file_job *job = request->job;
    bool has_begun = !pool_withdraw(files->writers, &job->job);
    report(request, ETIMEDOUT, has_begun);
    if (!has_begun)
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
    struct request *request = pending_new(sizeof *request, target, send, on_due);
    struct file_job *job = NEW(struct file_job);
    *job = (struct file_job){.job = {.work = work, .done = on_done},
                             .request = request,
                             .settings = files->settings,
                             .deadline_ms = send->deadline_ms};
    struct buffer reason = {0};
    if (make_name(files->settings, send->message, &job->name, &reason)) {
        request->job = job;
        buffer_append_bytes(&job->body, send->message->body);
        pool_submit(files->writers, &job->job);
    } else {
        pending_fail_soon(&request->pending, OUTCOME_PERMANENT, "cannot make the file's name: %s",
                          buffer_string(&reason));
        job_free(job);
    }
    buffer_deinit(&reason);
}

static void files_init(struct target *target, const void *settings)
{
    struct files_target *files = CONTAINER_OF(target, struct files_target, target);
    files->settings = settings;
    files->writers = pool_new(target->base, WRITERS);
}

static void files_deinit(struct target *target)
{
    struct files_target *files = CONTAINER_OF(target, struct files_target, target);
    LIST_EACH (request, &target->pending, struct request, pending.link) {
        if (request->job != NULL)
            request->job->request = NULL;
    }
    pool_free(files->writers);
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

const struct target_adapter FILES_TARGET = {
    sizeof(struct files_target), files_init, files_send, files_deinit, files_check, files_preview};
