#include "source/adapter.h"

#include "base/mailbox.h"
#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/wakeup.h"

#include <poll.h>
#include <stdio.h>
#include <unistd.h>

struct source {
    const struct route_settings *route;
    const struct log *log;
    pthread_t thread;
    int route_wakeup;
    int adapter_wakeup;
    struct mailbox events; /* These two go to the route's thread. */
    struct mailbox deliveries;
    atomic_size_t delivery_bytes;
    struct mailbox commands; /* This goes to the adapter's. */

    /* Only the route's thread uses these. */
    int64_t asked_ms; /* when source_health was last called */
    int64_t awake_ms; /* it has been called without a break since then */

    /* Only the adapter's thread uses these. */
    uint64_t last_stream_id;
    struct log_limit trouble_limit;
    ARRAY_OF(struct pollfd) watched;

    pthread_mutex_t lock; /* guards the rest */
    bool subscribed;
    bool withdrawn;
    struct health health;
    int64_t health_ms; /* when the adapter set it */
};

static void *run_adapter(void *context)
{
    struct source *source = context;
    source->route->source.kind->adapter->run(source, source->route, source->log);
    return NULL;
}

struct source *source_new(const struct route_settings *route, const struct log *log)
{
    struct source *source = NEW(struct source);
    source->route = route;
    source->log = log;
    source->route_wakeup = wakeup_open();
    source->adapter_wakeup = wakeup_open();
    mailbox_init(&source->events, sizeof(struct source_event), source->route_wakeup);
    mailbox_init(&source->deliveries, sizeof(struct delivery), source->route_wakeup);
    mailbox_init(&source->commands, sizeof(struct stream_command), -1);
    source->health = HEALTH_WITHOUT_FAULT;
    fault_set(&source->health.source, system_now_ms(), "the broker has not answered yet");
    pthread_mutex_init(&source->lock, NULL);
    source->thread = thread_start(run_adapter, source);
    return source;
}

void source_free(struct source *source)
{
    if (source == NULL)
        return;
    mailbox_close(&source->commands);
    wakeup_signal(source->adapter_wakeup);
    pthread_join(source->thread, NULL);

    for (struct source_event event; mailbox_take(&source->events, &event);) {
        free(event.text);
        free(event.stream);
    }
    for (struct delivery delivery; mailbox_take(&source->deliveries, &delivery);)
        free(delivery.message);
    free(source->watched.items);
    mailbox_deinit(&source->events);
    mailbox_deinit(&source->deliveries);
    mailbox_deinit(&source->commands);
    pthread_mutex_destroy(&source->lock);
    close(source->route_wakeup);
    close(source->adapter_wakeup);
    free(source);
}

int source_wakeup(const struct source *source)
{
    return source->route_wakeup;
}

static bool leaves_room(size_t count, size_t bytes)
{
    return count < SOURCE_BATCH_MESSAGES && bytes < SOURCE_BATCH_BYTES;
}

static size_t size_of(const struct deliveries *deliveries)
{
    size_t bytes = 0;
    for (size_t i = 0; i < deliveries->count; i++)
        bytes += deliveries->items[i].message == NULL ? 0 : message_size(deliveries->items[i].message);
    return bytes;
}

void source_take(struct source *source, struct source_events *events, struct deliveries *deliveries)
{
    if (deliveries != NULL) {
        MAILBOX_TAKE_ALL(&source->deliveries, *deliveries);
        if (!leaves_room(deliveries->count, atomic_fetch_sub(&source->delivery_bytes, size_of(deliveries))))
            wakeup_signal(source->adapter_wakeup);
    }
    /* The events are taken second, so that no delivery comes without an incident that was posted before it.
     */
    MAILBOX_TAKE_ALL(&source->events, *events);
}

void source_command(struct source *source, const struct stream_command *command)
{
    mailbox_post(&source->commands, command, 1);
    /* An offset to commit can wait until the adapter next looks. */
    if (command->kind != COMMAND_SETTLE || command->acks.count > 0 || command->may_subscribe)
        wakeup_signal(source->adapter_wakeup);
}

static void set_switch(struct source *source, bool *setting, bool value)
{
    pthread_mutex_lock(&source->lock);
    bool changed = *setting != value;
    *setting = value;
    pthread_mutex_unlock(&source->lock);
    if (changed)
        wakeup_signal(source->adapter_wakeup);
}

void source_set_subscribed(struct source *source, bool open)
{
    set_switch(source, &source->subscribed, open);
}

void source_set_withdrawn(struct source *source, bool withdrawn)
{
    set_switch(source, &source->withdrawn, withdrawn);
}

struct health source_health(struct source *source)
{
    pthread_mutex_lock(&source->lock);
    struct health health = source->health;
    int64_t health_ms = source->health_ms;
    pthread_mutex_unlock(&source->lock);

    /* The broker is not blamed for time in which the process was frozen. */
    int64_t now_ms = system_now_ms();
    if (now_ms - source->asked_ms >= SOURCE_SILENCE_MS / 2)
        source->awake_ms = now_ms;
    source->asked_ms = now_ms;

    if (!fault_is_set(&health.source) && now_ms - max_i64(health_ms, source->awake_ms) >= SOURCE_SILENCE_MS) {
        fault_set(&health.source, health_ms, "the broker does not answer");
        health.source_is_assigned = health.has_streams;
        health.lag = -1;
    }
    health.source.since_ms = max_i64(health.source.since_ms, source->awake_ms);
    return health;
}

/* The adapter must get the commands that came before the stop, so that is read first. The lock keeps the two
 * switches as they were when the commands were taken. */
void source_receive(struct source *source, struct instructions *instructions)
{
    instructions->stop = mailbox_is_closed(&source->commands);
    pthread_mutex_lock(&source->lock);
    instructions->subscribed = source->subscribed;
    instructions->withdrawn = source->withdrawn;
    MAILBOX_TAKE_ALL(&source->commands, instructions->commands);
    pthread_mutex_unlock(&source->lock);
    instructions->has_room =
        leaves_room(mailbox_count(&source->deliveries), atomic_load(&source->delivery_bytes));
}

void source_wait(struct source *source, const int *descriptors, size_t count, int64_t timeout_ms)
{
    source->watched.count = 0;
    *ARRAY_PUSH(source->watched) = (struct pollfd){source->adapter_wakeup, POLLIN, 0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(source->watched) = (struct pollfd){descriptors[i], POLLIN, 0};
    if (poll(source->watched.items, source->watched.count, (int)timeout_ms) > 0 &&
        source->watched.items[0].revents != 0)
        wakeup_clear(source->adapter_wakeup);
}

void source_post(struct source *source, struct source_event event)
{
    mailbox_post(&source->events, &event, 1);
}

uint64_t source_offer(struct source *source, const char *name)
{
    uint64_t id = ++source->last_stream_id;
    source_post(source,
                (struct source_event){.kind = SOURCE_OFFERED, .stream_id = id, .text = string_copy(name)});
    return id;
}

void source_incident(struct source *source, enum incident_kind kind, const char *stream, char *text)
{
    source_post(source,
                (struct source_event){
                    .kind = SOURCE_INCIDENT, .incident = kind, .stream = string_copy(stream), .text = text});
}

void source_deliver(struct source *source, struct deliveries *deliveries)
{
    atomic_fetch_add(&source->delivery_bytes, size_of(deliveries));
    mailbox_post(&source->deliveries, deliveries->items, deliveries->count);
    deliveries->count = 0;
}

void source_set_health(struct source *source, const struct health *health)
{
    pthread_mutex_lock(&source->lock);
    source->health = *health;
    source->health_ms = system_now_ms();
    pthread_mutex_unlock(&source->lock);
}

void source_trouble(struct source *source, const char *format, ...)
{
    char message[768];
    FORMAT_INTO(message, format);
    if (!log_limit_allows(&source->trouble_limit, system_now_ms())) {
        log_debug(source->log, "source_failed", "%s", message);
        return;
    }
    log_warning(source->log, "source_failed", "%s", message);
    struct buffer line = {0};
    text_append_line(&line, bytes_of_string(message));
    source_post(source, (struct source_event){.kind = SOURCE_TROUBLE, .text = (char *)line.data});
}
