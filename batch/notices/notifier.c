#include "batch/notices/notifier.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "batch/notices/channels.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    POLL_EVERY_MS = 500,
    SHARED_POLL_EVERY_MS = 2000, /* on the reserve, which every route may be sharing */
    /* A channel that uses the reserve seldom tries for a connection of its own. The routes need a free one
     * more, and each try costs the server a process. */
    CONNECT_EVERY_MS = 30000,
    SILENCE_MS_MIN = 2000,
    CLAIM_MS = 3 * NOTICE_TIMEOUT_MS
};

struct channel {
    struct notifier *notifier;
    enum notice_channel kind;
    pthread_t thread;
    struct session *session;
    int64_t next_connect_ms;
    struct log_limit log_limit;
};

struct notifier {
    const struct database_settings *database;
    struct reserve *reserve;
    const struct route_settings *route;
    int32_t route_id;
    const struct log *log;
    int stop_wakeup;
    atomic_bool flush;
    struct channel channels[CHANNEL_COUNT];
    size_t channel_count;
};

static bool deliver(const struct channel *channel, const struct notice *notice)
{
    const struct notifier *notifier = channel->notifier;
    const char *name = notice_channel_name(channel->kind);
    struct error error;
    bool accepted = channel->kind == CHANNEL_WEBHOOK
                        ? webhook_send(notifier->route, notice, notifier->log, &error)
                        : email_send(notifier->route, notice, &error);
    if (accepted)
        log_info(notifier->log, "notice_sent", "by %s: %s", name, notice->subject);
    else
        log_warning(notifier->log, "notice_failed", "by %s: %s; it will be tried again", name, error.message);
    return accepted;
}

/* A database that falls silent must neither end the notices nor keep the process from stopping. */
static void connect_channel(struct channel *channel, struct error *error)
{
    const struct database_settings *database = channel->notifier->database;
    if (system_now_ms() < channel->next_connect_ms) {
        error_set(error, "the database has no connection for notices");
        return;
    }
    channel->next_connect_ms = system_now_ms() + CONNECT_EVERY_MS;
    if (session_open(database, &channel->session, error))
        session_set_timeout(channel->session, max_i64(database->timeout_ms, SILENCE_MS_MIN));
}

/* Returns the channel's own connection, or else the reserve, or NULL. The reserve is given back before a
 * notice is sent. */
static struct session *borrow(const struct channel *channel)
{
    const struct notifier *notifier = channel->notifier;
    return channel->session != NULL ? channel->session
                                    : reserve_borrow(notifier->reserve, notifier->database);
}

/* Returns `has_worked`. */
static bool give_back(const struct channel *channel, bool has_worked)
{
    if (channel->session == NULL)
        reserve_give_back(channel->notifier->reserve, has_worked);
    return has_worked;
}

static bool make_notices(const struct channel *channel, bool at_once, struct error *error)
{
    const struct notifier *notifier = channel->notifier;
    struct session *session = borrow(channel);
    return session != NULL && give_back(channel, notices_make(session, notifier->route_id,
                                                              &notifier->route->notify, at_once, error));
}

static bool claim(const struct channel *channel, struct notice *notice, struct error *error)
{
    struct session *session = borrow(channel);
    return session != NULL && give_back(channel, notice_claim(session, channel->notifier->route_id,
                                                              channel->kind, CLAIM_MS, notice, error));
}

static bool settle(const struct channel *channel, const struct notice *notice, bool accepted,
                   struct error *error)
{
    struct session *session = borrow(channel);
    return session != NULL && give_back(channel, notice_settle(session, notice, accepted, error));
}

/* Sends what is due, until a notice is refused. */
static bool send_due(struct channel *channel, bool at_once, struct error *error)
{
    bool ok = make_notices(channel, at_once, error);
    for (bool accepted = true; ok && accepted;) {
        struct notice notice = {0};
        ok = claim(channel, &notice, error);
        accepted = ok && notice.id != NULL && deliver(channel, &notice);
        ok = ok && (notice.id == NULL || settle(channel, &notice, accepted, error));
        rows_deinit(&notice.rows);
    }
    return ok;
}

static bool send_notices(struct channel *channel, bool at_once)
{
    struct error error;
    if (channel->session == NULL)
        connect_channel(channel, &error);
    if (send_due(channel, at_once, &error))
        return true;
    if (log_limit_allows(&channel->log_limit, system_now_ms()))
        log_warning(channel->notifier->log, "notice_failed", "%s; trying again", error.message);
    session_free(channel->session);
    channel->session = NULL;
    channel->next_connect_ms = 0;
    return false;
}

static void *run(void *context)
{
    struct channel *channel = context;
    struct pollfd stop = {channel->notifier->stop_wakeup, POLLIN, 0};
    for (int wait_ms = POLL_EVERY_MS; poll(&stop, 1, wait_ms) <= 0;) {
        bool has_worked = send_notices(channel, false);
        wait_ms = has_worked && channel->session == NULL ? SHARED_POLL_EVERY_MS : POLL_EVERY_MS;
    }
    if (atomic_load(&channel->notifier->flush))
        send_notices(channel, true);
    session_free(channel->session);
    return NULL;
}

struct notifier *notifier_new(const struct database_settings *database, struct reserve *reserve,
                              const struct route_settings *route, int32_t route_id, const struct log *log)
{
    struct notifier *notifier = NEW(struct notifier);
    *notifier = (struct notifier){.database = database,
                                  .reserve = reserve,
                                  .route = route,
                                  .route_id = route_id,
                                  .log = log,
                                  .stop_wakeup = wakeup_open()};
    for (enum notice_channel kind = 0; kind < CHANNEL_COUNT; kind++) {
        if (!notice_channel_is_set(&route->notify, kind))
            continue;
        struct channel *channel = &notifier->channels[notifier->channel_count++];
        *channel = (struct channel){.notifier = notifier, .kind = kind};
        channel->thread = thread_start(run, channel);
    }
    return notifier;
}

void notifier_free(struct notifier *notifier, bool flush)
{
    atomic_store(&notifier->flush, flush);
    wakeup_signal(notifier->stop_wakeup);
    for (size_t i = 0; i < notifier->channel_count; i++)
        pthread_join(notifier->channels[i].thread, NULL);
    close(notifier->stop_wakeup);
    free(notifier);
}
