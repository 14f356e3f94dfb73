#include "route/route_thread.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/thread.h"
#include "base/wakeup.h"
#include "config/connector.h"
#include "route/subscriber.h"
#include "route/worker.h"

#include <pthread.h>
#include <stdatomic.h>
#include <unistd.h>

enum {
    HEALTH_EVERY_MS = 250
};

struct route_thread {
    const struct settings *settings;
    const struct route_settings *route;
    int32_t route_id;
    struct sentry *sentry;
    int main_wakeup;
    int stop_wakeup;
    int drain_wakeup;
    pthread_t thread;
    _Atomic enum route_phase phase;
    bool stopped_cleanly;
    int64_t next_health_ms;

    struct worker worker;
    struct subscriber *subscriber; /* NULL if the route has no broker to read */
};

static void on_stop(evutil_socket_t wakeup, short what, void *context)
{
    (void)wakeup, (void)what;
    struct route_thread *thread = context;
    if (thread->subscriber != NULL)
        sequencer_stop(subscriber_sequencer(thread->subscriber));
    worker_stop(&thread->worker);
}

static void on_intake(evutil_socket_t wakeup, short what, void *context)
{
    (void)what;
    struct route_thread *thread = context;
    wakeup_clear(wakeup);
    drain_expect(thread->worker.job->drain, 0);
}

static void check_health(struct route_thread *thread)
{
    struct worker *worker = &thread->worker;
    worker_note_health(worker, thread->subscriber != NULL ? subscriber_health(thread->subscriber)
                                                          : meter_intake(worker->sender.meter));
    thread->next_health_ms = system_now_ms() + HEALTH_EVERY_MS;
}

/* Sends come first: they use the last step's answer, and the next step then covers only what is still
 * waiting. */
static int64_t tick(struct route_thread *thread)
{
    struct worker *worker = &thread->worker;
    struct subscriber *subscriber = thread->subscriber;
    if (system_now_ms() >= thread->next_health_ms)
        check_health(thread);
    int64_t wake_ms = min_i64(worker_tick(worker), thread->next_health_ms);
    bool ready = link_failing_since_ms(worker->link) == NEVER_MS;
    if (subscriber != NULL) {
        wake_ms = min_i64(wake_ms, subscriber_tick(subscriber));
        chores_note_source_error(worker->chores, subscriber_take_error(subscriber));
        ready = ready && subscriber_is_ready(subscriber);
        if (sequencer_waits_for_broker(subscriber_sequencer(subscriber)))
            worker_renew_patience(worker);
    }
    atomic_store_explicit(&thread->phase, ready ? ROUTE_READY : ROUTE_STARTING, memory_order_relaxed);
    return wake_ms;
}

static bool reading_has_stopped(struct route_thread *thread)
{
    return thread->subscriber == NULL || sequencer_has_stopped(subscriber_sequencer(thread->subscriber));
}

static void work(struct route_thread *thread, struct event_base *base)
{
    struct worker *worker = &thread->worker;
    for (;;) {
        int64_t wake_ms = tick(thread);
        if ((reading_has_stopped(thread) && worker_has_stopped(worker)) || worker_has_given_up(worker))
            break;
        loop_wait(base, wake_ms);
    }
    thread->stopped_cleanly = reading_has_stopped(thread) && drain_has_stopped(worker->job->drain);
    if (!thread->stopped_cleanly)
        log_error(&worker->log, "checkpoint_failed",
                  "the database did not take the last checkpoint; nothing is lost, but a group's last "
                  "message may be sent again");
}

static void reach(struct route_thread *thread, enum route_phase phase)
{
    atomic_store(&thread->phase, phase);
    wakeup_signal(thread->main_wakeup);
}

static void *run(void *context)
{
    struct route_thread *thread = context;
    struct worker *worker = &thread->worker;
    struct event_base *base = loop_new();
    worker_init(worker, base, thread->settings, thread->route, thread->route_id, NULL, thread->sentry);
    if (thread->route->source.kind->reader == READER_SUBSCRIBER) {
        thread->subscriber =
            subscriber_new(base, &thread->settings->database, thread->route, thread->route_id, &worker->flow,
                           worker->job->drain, &worker->log);
        worker->sender.dispatcher.sequencer = subscriber_sequencer(thread->subscriber);
    }
    chores_report_reading(worker->chores, thread->route, worker->sender.dispatcher.sequencer);
    struct event *stop = event_new(base, thread->stop_wakeup, EV_READ, on_stop, thread);
    struct event *intake = event_new(base, thread->drain_wakeup, EV_READ | EV_PERSIST, on_intake, thread);
    event_add(stop, NULL);
    event_add(intake, NULL);

    work(thread, base);

    reach(thread, ROUTE_LEAVING);
    event_free(stop);
    event_free(intake);
    subscriber_free(thread->subscriber);
    worker_deinit(worker);
    event_base_free(base);
    reach(thread, ROUTE_ENDED);
    return NULL;
}

struct route_thread *route_thread_new(const struct settings *settings, const struct route_settings *route,
                                      int32_t route_id, struct sentry *sentry, int wakeup)
{
    struct route_thread *thread = NEW(struct route_thread);
    thread->settings = settings;
    thread->route = route;
    thread->route_id = route_id;
    thread->sentry = sentry;
    thread->main_wakeup = wakeup;
    thread->stop_wakeup = wakeup_open();
    thread->drain_wakeup = wakeup_open();
    atomic_init(&thread->phase, ROUTE_STARTING);
    thread->thread = thread_start(run, thread);
    return thread;
}

void route_thread_free(struct route_thread *thread)
{
    pthread_join(thread->thread, NULL);
    close(thread->stop_wakeup);
    close(thread->drain_wakeup);
    free(thread);
}

int route_thread_drain_wakeup(const struct route_thread *thread)
{
    return thread->drain_wakeup;
}

void route_thread_stop(struct route_thread *thread)
{
    wakeup_signal(thread->stop_wakeup);
}

enum route_phase route_thread_phase(struct route_thread *thread)
{
    return atomic_load(&thread->phase);
}

bool route_thread_stopped_cleanly(const struct route_thread *thread)
{
    return thread->stopped_cleanly;
}
