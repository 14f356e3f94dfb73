#include "route/subscriber.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/wakeup.h"
#include "meter/meter.h"
#include "source/adapter.h"
#include "store/incident_store.h"
#include "store/step_store.h"

#include <inttypes.h>

struct subscriber {
    const struct log *log;
    struct meter *meter;
    struct flow_control *flow;
    struct drain *drain;
    struct sequencer *sequencer;
    struct link *link;
    struct step_store *store;
    int32_t route_id;

    struct source *source;
    struct event *source_news;
    struct source_events events;
    struct deliveries backlog; /* taken from the source, and not yet wanted by the sequencer */
    size_t backlog_taken;
    bool has_left_some; /* deliveries were left waiting, here or in the mailbox */
    bool withdrawn;
    char *new_error;
};

/* The tick that follows does the work. */
static void on_source_news(evutil_socket_t wakeup, short what, void *context)
{
    (void)what, (void)context;
    wakeup_clear(wakeup);
}

static void on_step_done(void *context, const struct step_result *result, int64_t next_due_ms)
{
    struct subscriber *subscriber = context;
    flow_tick(subscriber->flow, system_now_ms());
    sequencer_step_done(subscriber->sequencer, result);
    if (next_due_ms >= 0)
        drain_expect(subscriber->drain, next_due_ms);
}

struct subscriber *subscriber_new(struct event_base *base, const struct database_settings *database,
                                  const struct route_settings *route, int32_t route_id,
                                  struct flow_control *flow, struct drain *drain, const struct log *log)
{
    struct subscriber *subscriber = NEW(struct subscriber);
    subscriber->log = log;
    subscriber->meter = meter_of(route->name);
    subscriber->flow = flow;
    subscriber->drain = drain;
    subscriber->sequencer = sequencer_new(flow, route->source.kind->adapter->traits(route));
    subscriber->link = link_new(base, database, route, route_id, log);
    subscriber->store = step_store_new(subscriber->link, route_id, on_step_done, subscriber);
    subscriber->route_id = route_id;
    subscriber->source = source_new(route, log);
    subscriber->source_news =
        event_new(base, source_wakeup(subscriber->source), EV_READ | EV_PERSIST, on_source_news, NULL);
    event_add(subscriber->source_news, NULL);
    return subscriber;
}

void subscriber_free(struct subscriber *subscriber)
{
    if (subscriber == NULL)
        return;
    event_free(subscriber->source_news);
    link_free(subscriber->link);
    step_store_free(subscriber->store);
    source_free(subscriber->source);
    sequencer_free(subscriber->sequencer);
    for (size_t i = subscriber->backlog_taken; i < subscriber->backlog.count; i++)
        free(subscriber->backlog.items[i].message);
    free(subscriber->backlog.items);
    free(subscriber->events.items);
    free(subscriber->new_error);
    free(subscriber);
}

struct sequencer *subscriber_sequencer(struct subscriber *subscriber)
{
    return subscriber->sequencer;
}

static void log_start(const struct subscriber *subscriber, const struct source_event *event)
{
    if (event->start.epoch == 0)
        log_info(subscriber->log, "stream_started", "reading %s", event->text);
    else
        log_info(subscriber->log, "stream_started", "reading %s from offset %" PRId64, event->text,
                 event->start.offset);
}

static void pass_event(struct subscriber *subscriber, const struct source_event *event)
{
    switch (event->kind) {
    case SOURCE_OFFERED:
        log_debug(subscriber->log, "stream_offered", "asking for the lease on %s", event->text);
        sequencer_offer(subscriber->sequencer, event->stream_id, event->text);
        break;
    case SOURCE_STARTED:
        log_start(subscriber, event);
        sequencer_started(subscriber->sequencer, event->stream_id, event->start);
        break;
    case SOURCE_LEVEL:
        sequencer_level(subscriber->sequencer, event->stream_id, event->start.lineage.growth);
        break;
    case SOURCE_REVOKED:
        sequencer_revoke(subscriber->sequencer, event->stream_id);
        break;
    case SOURCE_CONFIRMED:
        sequencer_confirmed(subscriber->sequencer, event->stream_id, event->step);
        break;
    case SOURCE_RETURNS_AWAITED:
    case SOURCE_RETURNS_ENDED:
        sequencer_await_returns(subscriber->sequencer, event->stream_id,
                                event->kind == SOURCE_RETURNS_AWAITED);
        break;
    case SOURCE_INCIDENT:
        incident_record(subscriber->link, subscriber->route_id, subscriber->log, event->incident,
                        event->stream, event->text);
        break;
    case SOURCE_TROUBLE:
        free(subscriber->new_error);
        subscriber->new_error = string_copy(event->text);
        break;
    }
    free(event->text);
    free(event->stream);
}

static void pass_backlog(struct subscriber *subscriber)
{
    struct deliveries *backlog = &subscriber->backlog;
    while (subscriber->backlog_taken < backlog->count && sequencer_wants_delivery(subscriber->sequencer)) {
        const struct delivery *delivery = &backlog->items[subscriber->backlog_taken++];
        if (delivery->message != NULL)
            meter_received(subscriber->meter, delivery->message, true);
        sequencer_receive(subscriber->sequencer, delivery);
    }
    if (subscriber->backlog_taken == backlog->count)
        subscriber->backlog_taken = backlog->count = 0;
}

static void take_from_source(struct subscriber *subscriber)
{
    pass_backlog(subscriber);
    /* What is not wanted stays in the mailbox, or the source would read another batch to refill it. */
    subscriber->has_left_some =
        subscriber->backlog.count > 0 || !sequencer_wants_delivery(subscriber->sequencer);
    source_take(subscriber->source, &subscriber->events,
                subscriber->has_left_some ? NULL : &subscriber->backlog);
    for (size_t i = 0; i < subscriber->events.count; i++)
        pass_event(subscriber, &subscriber->events.items[i]);
    subscriber->events.count = 0;
    pass_backlog(subscriber);
    subscriber->has_left_some |= subscriber->backlog.count > 0;
}

static void pass_commands(struct subscriber *subscriber)
{
    /* First, so that a queue that is told to start already knows whether it may subscribe. */
    source_set_subscribed(subscriber->source, flow_admits(subscriber->flow));
    for (struct stream_command command; sequencer_next_command(subscriber->sequencer, &command);) {
        if (command.kind == COMMAND_HALTED)
            log_error(subscriber->log, "stream_halted", "%s", command.reason);
        else
            source_command(subscriber->source, &command);
        free(command.reason);
    }
}

/* A process that the database has long not heard from must not keep its streams from one that it does hear.
 * Returns when to look again. */
static int64_t withdraw_if_cut_off(struct subscriber *subscriber)
{
    int64_t since_ms = link_failing_since_ms(subscriber->link);
    int64_t due_ms = since_ms == NEVER_MS ? NEVER_MS : since_ms + flow_fence_ms(subscriber->flow);
    bool withdrawn = subscriber->flow->now_ms >= due_ms;
    if (withdrawn && !subscriber->withdrawn)
        log_warning(subscriber->log, "source_left",
                    "leaving the broker until the database answers, so that another process can take over");
    if (withdrawn != subscriber->withdrawn)
        source_set_withdrawn(subscriber->source, withdrawn);
    subscriber->withdrawn = withdrawn;
    return withdrawn ? NEVER_MS : due_ms;
}

int64_t subscriber_tick(struct subscriber *subscriber)
{
    take_from_source(subscriber);
    const struct step *step = sequencer_next_step(subscriber->sequencer);
    if (step != NULL)
        step_store_run(subscriber->store, step);
    pass_commands(subscriber);
    int64_t wake_ms = withdraw_if_cut_off(subscriber);
    /* The source signals only when its mailbox stops being empty, so room that was made since must be noticed
     * here. */
    if (subscriber->has_left_some && sequencer_wants_delivery(subscriber->sequencer))
        return subscriber->flow->now_ms;
    return min_i64(wake_ms, sequencer_next_wake_ms(subscriber->sequencer));
}

struct health subscriber_health(struct subscriber *subscriber)
{
    struct health health = source_health(subscriber->source);
    link_find_fault(subscriber->link, &health.database);
    if (fault_is_set(&health.database))
        health.lag = -1;
    return health;
}

char *subscriber_take_error(struct subscriber *subscriber)
{
    char *error = subscriber->new_error;
    subscriber->new_error = NULL;
    return error;
}

bool subscriber_is_ready(const struct subscriber *subscriber)
{
    return link_failing_since_ms(subscriber->link) == NEVER_MS;
}
