#include "batch/sentry.h"

#include "base/fault.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "batch/notices/notifier.h"
#include "meter/meter.h"

#include <poll.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    REPORT_EVERY_MS = 1000,
    /* After a restart of the database, it should be back before the routes have taken every connection. */
    CONNECT_EVERY_MS = 200,
    FIRST_CONNECT_MS = 1000,
};

/* This is what the sentry keeps for one route. */
struct watch {
    /* The sentry's lock guards these. */
    struct fault stop;
    bool is_refused;

    /* Only the sentry's thread uses these, for a route that is refused. */
    bool is_metered;
    struct notifier *notifier;
    struct log log;
};

struct sentry {
    const struct settings *settings;
    struct reserve *reserve;
    struct watch *watches; /* one for each route of the settings */
    pthread_mutex_t lock;
    pthread_t thread;
    int main_wakeup;
    int stop_wakeup;
    int tried_wakeup; /* it has tried to connect */
    atomic_bool has_ended;
};

static bool is_signalled_within(int wakeup, int wait_ms)
{
    return poll(&(struct pollfd){wakeup, POLLIN, 0}, 1, wait_ms) > 0;
}

/* While a route is refused, keeps its metrics and sends its notices, as its worker would. `route_id` is 0 if
 * it is unknown. */
static void stand_in(struct sentry *sentry, size_t index, bool is_refused, int32_t route_id)
{
    const struct route_settings *route = &sentry->settings->routes[index];
    struct watch *watch = &sentry->watches[index];
    if (is_refused)
        meter_of(route->name)->is_ready = false;
    if (is_refused != watch->is_metered)
        meter_of(route->name)->worker_count += is_refused ? 1 : -1;
    watch->is_metered = is_refused;

    if (is_refused && route_id != 0 && watch->notifier == NULL) {
        watch->log = sentry->settings->log;
        watch->log.route = route->name;
        watch->notifier =
            notifier_new(&sentry->settings->database, sentry->reserve, route, route_id, &watch->log);
    } else if (!is_refused && watch->notifier != NULL) {
        notifier_free(watch->notifier, false);
        watch->notifier = NULL;
    }
}

static void report_routes(struct sentry *sentry)
{
    for (size_t i = 0; i < sentry->settings->route_count; i++) {
        pthread_mutex_lock(&sentry->lock);
        struct fault stop = sentry->watches[i].stop;
        bool is_refused = sentry->watches[i].is_refused;
        pthread_mutex_unlock(&sentry->lock);
        const char *name = sentry->settings->routes[i].name;
        stand_in(sentry, i, is_refused,
                 fault_is_set(&stop)
                     ? reserve_note_stop(sentry->reserve, &sentry->settings->database, name, stop.cause)
                     : 0);
    }
}

static void *run(void *context)
{
    struct sentry *sentry = context;
    bool is_connected = false;
    do {
        is_connected = reserve_keep(sentry->reserve, &sentry->settings->database, sentry->stop_wakeup);
        wakeup_signal(sentry->tried_wakeup);
        report_routes(sentry);
    } while (!is_signalled_within(sentry->stop_wakeup, is_connected ? REPORT_EVERY_MS : CONNECT_EVERY_MS));

    for (size_t i = 0; i < sentry->settings->route_count; i++)
        stand_in(sentry, i, false, 0);
    atomic_store(&sentry->has_ended, true);
    wakeup_signal(sentry->main_wakeup);
    return NULL;
}

struct sentry *sentry_new(const struct settings *settings, struct reserve *reserve, int wakeup)
{
    struct sentry *sentry = NEW(struct sentry);
    sentry->settings = settings;
    sentry->reserve = reserve;
    sentry->watches = memory_zeroed(settings->route_count, sizeof *sentry->watches);
    pthread_mutex_init(&sentry->lock, NULL);
    sentry->main_wakeup = wakeup;
    sentry->stop_wakeup = wakeup_open();
    sentry->tried_wakeup = wakeup_open();
    sentry->thread = thread_start(run, sentry);
    (void)is_signalled_within(sentry->tried_wakeup, FIRST_CONNECT_MS);
    return sentry;
}

void sentry_stop(struct sentry *sentry)
{
    wakeup_signal(sentry->stop_wakeup);
}

bool sentry_has_ended(struct sentry *sentry)
{
    return atomic_load(&sentry->has_ended);
}

void sentry_free(struct sentry *sentry)
{
    if (sentry == NULL)
        return;
    pthread_join(sentry->thread, NULL);
    close(sentry->stop_wakeup);
    close(sentry->tried_wakeup);
    pthread_mutex_destroy(&sentry->lock);
    free(sentry->watches);
    free(sentry);
}

struct reserve *sentry_reserve(const struct sentry *sentry)
{
    return sentry->reserve;
}

void sentry_note_stop(struct sentry *sentry, const struct route_settings *route, const char *cause,
                      bool is_refusal)
{
    size_t index = (size_t)(route - sentry->settings->routes);
    REQUIRE(index < sentry->settings->route_count);
    struct watch *watch = &sentry->watches[index];
    pthread_mutex_lock(&sentry->lock);
    if (cause == NULL)
        fault_clear(&watch->stop);
    else
        fault_set(&watch->stop, 0, "%s", cause);
    watch->is_refused = is_refusal && cause != NULL;
    pthread_mutex_unlock(&sentry->lock);
}
