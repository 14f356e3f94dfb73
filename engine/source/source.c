#include "source/adapter.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "base/thread.h"
#include "base/wakeup.h"

#include <poll.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

struct source {
    const struct route_settings *route;
    const struct log *log;
    pthread_t thread;
    int route_wakeup;
    int adapter_wakeup;

    /* The route's thread only. */
    int64_t asked_ms; /* for the health */
    int64_t awake_ms; /* since then it has been asked without a break */

    /* The adapter's thread only. */
    uint64_t last_stream_id;
    struct log_limit trouble_limit;
    ARRAY_OF(struct pollfd) watched;

    pthread_mutex_t lock; /* guards the rest */
    struct source_events events;
    struct deliveries deliveries;
    size_t delivery_bytes;
    struct instructions instructions;
    struct health health;
    int64_t health_ms; /* when the adapter set it */
};

#define SWAP(type, left, right)                                                                              \
    do {                                                                                                     \
        type swapped = (left);                                                                               \
        (left) = (right);                                                                                    \
        (right) = swapped;                                                                                   \
    } while (0)

struct stream_traits source_traits(const struct route_settings *route)
{
    return route->source.kind->adapter->traits(route);
}

bool source_check(const struct route_settings *route, struct error *warning, struct error *error)
{
    return route->source.kind->adapter->check(route, warning, error);
}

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
    pthread_mutex_lock(&source->lock);
    source->instructions.stop = true;
    pthread_mutex_unlock(&source->lock);
    wakeup_signal(source->adapter_wakeup);
    pthread_join(source->thread, NULL);

    for (size_t i = 0; i < source->events.count; i++) {
        free(source->events.items[i].text);
        free(source->events.items[i].stream);
    }
    for (size_t i = 0; i < source->deliveries.count; i++)
        free(source->deliveries.items[i].message);
    free(source->watched.items);
    free(source->events.items);
    free(source->deliveries.items);
    free(source->instructions.commands.items);
    pthread_mutex_destroy(&source->lock);
    close(source->route_wakeup);
    close(source->adapter_wakeup);
    free(source);
}

int source_wakeup(const struct source *source)
{
    return source->route_wakeup;
}

static bool has_room(const struct source *source)
{
    return source->deliveries.count < SOURCE_BATCH_MESSAGES && source->delivery_bytes < SOURCE_BATCH_BYTES;
}

void source_take(struct source *source, struct source_events *events, struct deliveries *deliveries)
{
    pthread_mutex_lock(&source->lock);
    bool makes_room = deliveries != NULL && !has_room(source);
    SWAP(struct source_events, source->events, *events);
    if (deliveries != NULL) {
        SWAP(struct deliveries, source->deliveries, *deliveries);
        source->delivery_bytes = 0;
    }
    pthread_mutex_unlock(&source->lock);
    if (makes_room)
        wakeup_signal(source->adapter_wakeup);
}

void source_command(struct source *source, const struct stream_command *command)
{
    pthread_mutex_lock(&source->lock);
    *ARRAY_PUSH(source->instructions.commands) = *command;
    pthread_mutex_unlock(&source->lock);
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
    set_switch(source, &source->instructions.subscribed, open);
}

void source_set_withdrawn(struct source *source, bool withdrawn)
{
    set_switch(source, &source->instructions.withdrawn, withdrawn);
}

struct health source_health(struct source *source)
{
    pthread_mutex_lock(&source->lock);
    struct health health = source->health;
    int64_t health_ms = source->health_ms;
    pthread_mutex_unlock(&source->lock);

    /* Time in which the process was frozen is not held against the broker. */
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

void source_receive(struct source *source, struct instructions *instructions)
{
    instructions->commands.count = 0;
    pthread_mutex_lock(&source->lock);
    instructions->subscribed = source->instructions.subscribed;
    instructions->withdrawn = source->instructions.withdrawn;
    instructions->stop = source->instructions.stop;
    SWAP(struct instructions, source->instructions, *instructions);
    instructions->has_room = has_room(source);
    pthread_mutex_unlock(&source->lock);
}

void source_wait_for_any(struct source *source, const int *descriptors, size_t count, int64_t timeout_ms)
{
    source->watched.count = 0;
    *ARRAY_PUSH(source->watched) = (struct pollfd){source->adapter_wakeup, POLLIN, 0};
    for (size_t i = 0; i < count; i++)
        *ARRAY_PUSH(source->watched) = (struct pollfd){descriptors[i], POLLIN, 0};
    if (poll(source->watched.items, source->watched.count, (int)timeout_ms) > 0 &&
        source->watched.items[0].revents != 0)
        wakeup_clear(source->adapter_wakeup);
}

void source_wait(struct source *source, int descriptor, int64_t timeout_ms)
{
    source_wait_for_any(source, &descriptor, 1, timeout_ms);
}

void source_post(struct source *source, struct source_event event)
{
    pthread_mutex_lock(&source->lock);
    *ARRAY_PUSH(source->events) = event;
    pthread_mutex_unlock(&source->lock);
    wakeup_signal(source->route_wakeup);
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
    if (deliveries->count == 0)
        return;
    pthread_mutex_lock(&source->lock);
    bool was_empty = source->deliveries.count == 0;
    for (size_t i = 0; i < deliveries->count; i++) {
        *ARRAY_PUSH(source->deliveries) = deliveries->items[i];
        if (deliveries->items[i].message != NULL)
            source->delivery_bytes += message_size(deliveries->items[i].message);
    }
    pthread_mutex_unlock(&source->lock);
    deliveries->count = 0;
    if (was_empty)
        wakeup_signal(source->route_wakeup);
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
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (!log_limit_allows(&source->trouble_limit, system_now_ms())) {
        log_debug(source->log, "source_failed", "%s", message);
        return;
    }
    log_warning(source->log, "source_failed", "%s", message);
    struct buffer line = {0};
    text_append_line(&line, bytes_of_string(message));
    source_post(source, (struct source_event){.kind = SOURCE_TROUBLE, .text = (char *)line.data});
}
