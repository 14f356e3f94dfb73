#include "source/intake.h"

#include "base/thread.h"
#include "base/wakeup.h"
#include "config/connector.h"
#include "meter/meter.h"
#include "source/feed.h"

#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

struct intake {
    const struct settings *settings;
    struct intake_route *routes;
    size_t count;
    int main_wakeup;
    int stop_wakeup;
    pthread_t thread;
    atomic_bool is_ready;
    atomic_bool has_ended;
};

bool intake_is_needed(const struct route_settings *route)
{
    return route->source.kind->reader == READER_SERVER || route->source.kind->reader == READER_FEED;
}

bool intake_is_shared(const struct route_settings *route, const struct route_settings *other)
{
    const struct listener_settings *own = route->source.listener;
    const struct listener_settings *others = other->source.listener;
    return route == other || (own != NULL && others != NULL && strcmp(own->listen, others->listen) == 0);
}

static void on_stop(evutil_socket_t wakeup, short what, void *context)
{
    (void)wakeup, (void)what;
    *(bool *)context = true;
}

static void *run(void *context)
{
    struct intake *intake = context;
    struct event_base *base = loop_new();
    bool stop_asked = false;
    struct event *stop = event_new(base, intake->stop_wakeup, EV_READ, on_stop, &stop_asked);
    event_add(stop, NULL);
    const struct server_adapter *server = intake->routes[0].settings->source.kind->server;
    if (server != NULL) {
        server->serve(base, intake->settings, intake->routes, intake->count, &stop_asked, &intake->is_ready);
    } else {
        struct feed feed;
        feed_init(&feed, base, intake->settings, intake->routes[0], &stop_asked);
        atomic_store(&intake->is_ready, true);
        feed_run_on_schedule(&feed);
        feed_deinit(&feed);
    }
    for (size_t i = 0; i < intake->count; i++)
        meter_set_intake(meter_of(intake->routes[i].settings->name), &HEALTH_WITHOUT_FAULT);
    event_free(stop);
    event_base_free(base);
    atomic_store(&intake->has_ended, true);
    wakeup_signal(intake->main_wakeup);
    return NULL;
}

struct intake *intake_new(const struct settings *settings, const struct intake_route *routes, size_t count,
                          int wakeup)
{
    struct intake *intake = NEW(struct intake);
    intake->settings = settings;
    intake->routes = memcpy(memory_zeroed(count, sizeof *routes), routes, count * sizeof *routes);
    intake->count = count;
    intake->main_wakeup = wakeup;
    intake->stop_wakeup = wakeup_open();
    intake->thread = thread_start(run, intake);
    return intake;
}

void intake_stop(struct intake *intake)
{
    wakeup_signal(intake->stop_wakeup);
}

bool intake_is_ready(struct intake *intake)
{
    return atomic_load(&intake->is_ready);
}

bool intake_has_ended(struct intake *intake)
{
    return atomic_load(&intake->has_ended);
}

void intake_free(struct intake *intake)
{
    pthread_join(intake->thread, NULL);
    close(intake->stop_wakeup);
    free(intake->routes);
    free(intake);
}
