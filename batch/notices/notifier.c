#include "batch/notices/notifier.h"

#include "base/bell.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/thread.h"
#include "batch/notices/channels.h"

#include <poll.h>
#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    LOOK_EVERY_MS = 500,
    SILENCE_MS_MIN = 2000,
    CLAIM_MS = 3 * NOTICE_TIMEOUT_MS
};

struct courier {
    struct notifier *notifier;
    enum notice_channel channel;
    pthread_t thread;
    struct session *session;
    struct log_limit log_limit;
};

struct notifier {
    const struct database_settings *database;
    const struct route_settings *route;
    int32_t route_id;
    const struct log *log;
    int stop_bell;
    atomic_bool flush;
    struct courier couriers[CHANNEL_COUNT];
    size_t courier_count;
};

static bool deliver(const struct courier *courier, const struct notice *notice)
{
    const struct notifier *notifier = courier->notifier;
    const char *channel = notice_channel_name(courier->channel);
    struct error error;
    bool accepted =
        (courier->channel == CHANNEL_WEBHOOK ? webhook_send : email_send)(notifier->route, notice, &error);
    if (accepted)
        log_info(notifier->log, "notice_sent", "by %s: %s", channel, notice->subject);
    else
        log_warning(notifier->log, "notice_failed", "by %s: %s; it will be tried again", channel,
                    error.message);
    return accepted;
}

/* A database that falls silent must neither end the notices nor keep the process from stopping. */
static bool connect_courier(struct courier *courier, struct error *error)
{
    const struct database_settings *database = courier->notifier->database;
    if (!session_open(database, &courier->session, error))
        return false;
    session_set_timeout(courier->session, max_i64(database->timeout_ms, SILENCE_MS_MIN));
    return true;
}

/* Sends what is due, until a notice is refused. */
static bool send_due(struct courier *courier, bool at_once, struct error *error)
{
    const struct notifier *notifier = courier->notifier;
    bool ok = (courier->session != NULL || connect_courier(courier, error)) &&
              notices_make(courier->session, notifier->route_id, &notifier->route->notify, at_once, error);
    for (bool accepted = true; ok && accepted;) {
        struct notice notice = {0};
        ok = notice_claim(courier->session, notifier->route_id, courier->channel, CLAIM_MS, &notice, error);
        accepted = ok && notice.id != NULL && deliver(courier, &notice);
        ok = ok && (notice.id == NULL || notice_settle(courier->session, &notice, accepted, error));
        rows_deinit(&notice.rows);
    }
    return ok;
}

static void make_round(struct courier *courier, bool at_once)
{
    struct error error;
    if (send_due(courier, at_once, &error))
        return;
    if (log_limit_allows(&courier->log_limit, system_now_ms()))
        log_warning(courier->notifier->log, "notice_failed", "%s; trying again", error.message);
    session_free(courier->session);
    courier->session = NULL;
}

static void *run(void *context)
{
    struct courier *courier = context;
    struct pollfd stop = {courier->notifier->stop_bell, POLLIN, 0};
    while (poll(&stop, 1, LOOK_EVERY_MS) <= 0)
        make_round(courier, false);
    if (atomic_load(&courier->notifier->flush))
        make_round(courier, true);
    session_free(courier->session);
    return NULL;
}

struct notifier *notifier_new(const struct database_settings *database, const struct route_settings *route,
                              int32_t route_id, const struct log *log)
{
    struct notifier *notifier = NEW(struct notifier);
    *notifier = (struct notifier){
        .database = database, .route = route, .route_id = route_id, .log = log, .stop_bell = bell_open()};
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
    bell_ring(notifier->stop_bell);
    for (size_t i = 0; i < notifier->courier_count; i++)
        pthread_join(notifier->couriers[i].thread, NULL);
    close(notifier->stop_bell);
    free(notifier);
}
