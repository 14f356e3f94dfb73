#include "store/last_commit.h"

#include "base/digest.h"
#include "base/json.h"
#include "base/mailbox.h"
#include "base/numbers.h"
#include "base/state.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "config/footprint.h"

#include <poll.h>
#include <stdio.h>
#include <string.h>

enum {
    /* The writer rests between two passes, and for longer if they are slow, to spare the disk. */
    REST_MS_MIN = 250,
    REST_MS_MAX = 2000,
    REST_FACTOR = 4,
    FINISH_PATIENCE_MS = 5000
};

static struct {
    pthread_once_t start;
    atomic_bool is_running;
    struct mailbox unwritten; /* A commit replaces an earlier one with its key. */
    pthread_t thread;
    int finish_wakeup;
} writer = {.start = PTHREAD_ONCE_INIT};

static void set_digest(char *out, const char *text)
{
    memcpy(out, digest_hex(digest_of(bytes_of_string(text)), COMMIT_DIGEST_SIZE / 2).text,
           COMMIT_DIGEST_SIZE);
}

static void append_texts(struct buffer *out, const struct names *texts)
{
    for (size_t i = 0; i < texts->count; i++)
        buffer_append_format(out, "%s\n", texts->items[i]);
}

static struct commit_key key_from(const struct database_settings *database, const char *route,
                                  const char *ends)
{
    char *address = footprint_of_database(database->url);
    struct commit_key key;
    set_digest(key.route, route);
    set_digest(key.database, address);
    set_digest(key.ends, ends);
    free(address);
    return key;
}

struct commit_key commit_key_for_actions(const struct database_settings *database, const char *identity_name,
                                         const char *registered_at)
{
    return key_from(database, identity_name, registered_at);
}

struct commit_key commit_key_of(const struct database_settings *database, const struct route_settings *route)
{
    struct footprint footprint;
    footprint_init(&footprint, route);
    struct buffer ends = {0};
    append_texts(&ends, &footprint.inputs);
    append_texts(&ends, &footprint.addresses);
    buffer_append_string(&ends, footprint.target);
    struct commit_key key = key_from(database, route->identity_name, buffer_string(&ends));
    buffer_deinit(&ends);
    footprint_deinit(&footprint);
    return key;
}

static char *file_name(const char *kind, const struct commit_key *key)
{
    return string_format("%s-%s-%s-%s-%d", kind, key->route, key->database, key->ends, state_slot());
}

char *last_action_file(const struct commit_key *key)
{
    return file_name("action", key);
}

static bool write_commit(const struct last_commit *commit, struct error *error)
{
    char *name = file_name("commit", &commit->key);
    struct buffer line = {0};
    struct json json = json_open_object(&line);
    json_verbatim(&json, "origin", bytes_of_string(commit->origin));
    json_integer(&json, "token", commit->token);
    json_integer(&json, "commit_count", commit->commit_count);
    json_integer(&json, "committed_ms", commit->committed_ms);
    json_integer(&json, "intervened_ms", commit->intervened_ms);
    json_close(&json);
    bool ok = state_write(name, buffer_string(&line), error);
    buffer_deinit(&line);
    free(name);
    return ok;
}

static void *write_commits(void *context)
{
    (void)context;
    bool was_failing = false;
    for (bool goes_on = true; goes_on;) {
        goes_on = mailbox_wait(&writer.unwritten);
        ARRAY_OF(struct last_commit) commits = {0};
        MAILBOX_TAKE_ALL(&writer.unwritten, commits);
        int64_t began_ms = system_now_ms();
        struct error error = {0};
        bool is_failing = false;
        for (size_t i = 0; i < commits.count; i++)
            is_failing |= !write_commit(&commits.items[i], &error);
        if (is_failing && !was_failing)
            log_warning(&commits.items[0].log, "state_failed", "%s; %s", error.message, error.hint);
        was_failing = is_failing;
        free(commits.items);
        int64_t rest_ms = min_i64((system_now_ms() - began_ms) * REST_FACTOR, REST_MS_MAX);
        poll(&(struct pollfd){writer.finish_wakeup, POLLIN, 0}, 1, (int)max_i64(rest_ms, REST_MS_MIN));
    }
    return NULL;
}

static void start_writer(void)
{
    mailbox_init(&writer.unwritten, sizeof(struct last_commit), -1);
    writer.finish_wakeup = wakeup_open();
    writer.thread = thread_start(write_commits, NULL);
    atomic_store(&writer.is_running, true);
}

void last_commit_keep(const struct last_commit *commit)
{
    _Static_assert(offsetof(struct last_commit, key) == 0, "the mailbox finds an item by its first bytes");
    pthread_once(&writer.start, start_writer);
    mailbox_withdraw(&writer.unwritten, &commit->key, sizeof commit->key);
    mailbox_post(&writer.unwritten, commit, 1);
}

void last_commits_finish(void)
{
    if (!atomic_exchange(&writer.is_running, false))
        return;
    mailbox_close(&writer.unwritten);
    wakeup_signal(writer.finish_wakeup);
    if (!thread_ends_within(writer.thread, FINISH_PATIENCE_MS))
        thread_abandon(writer.thread);
}

struct reading {
    const struct commit_key *key;
    bool takes_commits;
    struct json json;
    struct error *warning;
};

static void read_if_ours(void *context, const char *name)
{
    struct reading *reading = context;
    const struct commit_key *ours = reading->key;
    char kind[sizeof "commit"];
    struct commit_key key;
    if (sscanf(name, "%6s-%16s-%16s-%16s", kind, key.route, key.database, key.ends) != 4 ||
        !strings_equal(key.route, ours->route))
        return;
    bool is_action = strings_equal(kind, "action");
    bool is_here = strings_equal(key.database, ours->database);
    bool applies = is_action || (reading->takes_commits && strings_equal(kind, "commit") &&
                                 (is_here || strings_equal(key.ends, ours->ends)));
    char *line = NULL;
    if (!applies || !state_read(name, &line, reading->warning) || line == NULL)
        return;
    if (is_action && !is_here) {
        json_object(&reading->json, NULL);
        json_verbatim(&reading->json, "elsewhere", bytes_of_string(line));
        json_close(&reading->json);
    } else {
        json_verbatim(&reading->json, NULL, bytes_of_string(line));
    }
    free(line);
}

static char *read_files(const struct commit_key *key, bool takes_commits, struct error *warning)
{
    struct buffer text = {0};
    struct reading reading = {key, takes_commits, json_open_array(&text), warning};
    (void)state_slot(); /* Once this process has its slot, no other changes the file that it will replace. */
    state_list(read_if_ours, &reading);
    json_close(&reading.json);
    return (char *)text.data;
}

char *last_commits_read(const struct commit_key *key, struct error *warning)
{
    return read_files(key, true, warning);
}

char *last_actions_read(const struct commit_key *key, struct error *warning)
{
    return read_files(key, false, warning);
}
