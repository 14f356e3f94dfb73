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
    LOOK_EVERY_MS = 500,
    SHARED_LOOK_EVERY_MS = 2000, /* on the reserve, where every route may be taking turns */
    /* While the reserve serves it. The routes need a free connection more, and each try costs the server a
     * process. */
    CONNECT_EVERY_MS = 30000,
    SILENCE_MS_MIN = 2000,
    CLAIM_MS = 3 * NOTICE_TIMEOUT_MS
};

struct courier {
    struct notifier *notifier;
    enum notice_channel channel;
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
    struct courier couriers[CHANNEL_COUNT];
    size_t courier_count;
};

static bool deliver(const struct courier *courier, const struct notice *notice)
{
    const struct notifier *notifier = courier->notifier;
    const char *channel = notice_channel_name(courier->channel);
    struct error error;
    bool accepted = courier->channel == CHANNEL_WEBHOOK
                        ? webhook_send(notifier->route, notice, notifier->log, &error)
                        : email_send(notifier->route, notice, &error);
    if (accepted)
        log_info(notifier->log, "notice_sent", "by %s: %s", channel, notice->subject);
    else
        log_warning(notifier->log, "notice_failed", "by %s: %s; it will be tried again", channel,
                    error.message);
    return accepted;
}

/* A database that falls silent must neither end the notices nor keep the process from stopping. */
static void connect_courier(struct courier *courier, struct error *error)
{
    const struct database_settings *database = courier->notifier->database;
    if (system_now_ms() < courier->next_connect_ms) {
        error_set(error, "the database has no connection for notices");
        return;
    }
    courier->next_connect_ms = system_now_ms() + CONNECT_EVERY_MS;
    if (session_open(database, &courier->session, error))
        session_set_timeout(courier->session, max_i64(database->timeout_ms, SILENCE_MS_MIN));
}

/* The courier's own connection, or else the reserve, or NULL. The reserve is never held while a notice is
 * sent. */
static struct session *borrow(const struct courier *courier)
{
    const struct notifier *notifier = courier->notifier;
    return courier->session != NULL ? courier->session
                                    : reserve_borrow(notifier->reserve, notifier->database);
}

/* Returns `has_worked`. */
static bool give_back(const struct courier *courier, bool has_worked)
{
    if (courier->session == NULL)
        reserve_give_back(courier->notifier->reserve, has_worked);
    return has_worked;
}

static bool make(const struct courier *courier, bool at_once, struct error *error)
{
    const struct notifier *notifier = courier->notifier;
    struct session *session = borrow(courier);
    return session != NULL && give_back(courier, notices_make(session, notifier->route_id,
                                                              &notifier->route->notify, at_once, error));
}

static bool claim(const struct courier *courier, struct notice *notice, struct error *error)
{
    struct session *session = borrow(courier);
    return session != NULL && give_back(courier, notice_claim(session, courier->notifier->route_id,
                                                              courier->channel, CLAIM_MS, notice, error));
}

static bool settle(const struct courier *courier, const struct notice *notice, bool accepted,
                   struct error *error)
{
    struct session *session = borrow(courier);
    return session != NULL && give_back(courier, notice_settle(session, notice, accepted, error));
}

/* Sends what is due, until a notice is refused. */
static bool send_due(struct courier *courier, bool at_once, struct error *error)
{
    bool ok = make(courier, at_once, error);
    for (bool accepted = true; ok && accepted;) {
        struct notice notice = {0};
        ok = claim(courier, &notice, error);
        accepted = ok && notice.id != NULL && deliver(courier, &notice);
        ok = ok && (notice.id == NULL || settle(courier, &notice, accepted, error));
        rows_deinit(&notice.rows);
    }
    return ok;
}

static bool make_round(struct courier *courier, bool at_once)
{
    struct error error;
    if (courier->session == NULL)
        connect_courier(courier, &error);
    if (send_due(courier, at_once, &error))
        return true;
    if (log_limit_allows(&courier->log_limit, system_now_ms()))
        log_warning(courier->notifier->log, "notice_failed", "%s; trying again", error.message);
    session_free(courier->session);
    courier->session = NULL;
    courier->next_connect_ms = 0;
    return false;
}

static void *run(void *context)
{
    struct courier *courier = context;
    struct pollfd stop = {courier->notifier->stop_wakeup, POLLIN, 0};
    for (int rest_ms = LOOK_EVERY_MS; poll(&stop, 1, rest_ms) <= 0;) {
        bool has_worked = make_round(courier, false);
        rest_ms = has_worked && courier->session == NULL ? SHARED_LOOK_EVERY_MS : LOOK_EVERY_MS;
    }
    if (atomic_load(&courier->notifier->flush))
        make_round(courier, true);
    session_free(courier->session);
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
    for (enum notice_channel channel = 0; channel < CHANNEL_COUNT; channel++) {
        if (!notice_channel_is_set(&route->notify, channel))
            continue;
        struct courier *courier = &notifier->couriers[notifier->courier_count++];
        *courier = (struct courier){.notifier = notifier, .channel = channel};
        courier->thread = thread_start(run, courier);
    }
    return notifier;
}

void notifier_free(struct notifier *notifier, bool flush)
{
    atomic_store(&notifier->flush, flush);
    wakeup_signal(notifier->stop_wakeup);
    for (size_t i = 0; i < notifier->courier_count; i++)
        pthread_join(notifier->couriers[i].thread, NULL);
    close(notifier->stop_wakeup);
    free(notifier);
}
