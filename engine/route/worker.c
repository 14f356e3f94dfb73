#include "route/worker.h"

#include "base/numbers.h"
#include "base/system.h"

enum {
    STOPPED_AFTER_MS = 3000 /* without the database */
};

void worker_init(struct worker *worker, struct event_base *base, const struct settings *settings,
                 const struct route_settings *route, int32_t route_id, const struct plan_request *request,
                 struct sentry *sentry)
{
    bool resident = request == NULL;
    *worker = (struct worker){.route = route,
                              .log = settings->log,
                              .sentry = sentry,
                              .patience_ms = settings->database.timeout_ms,
                              .give_up_ms = NEVER_MS};
    worker->log.route = route->name;
    /* A run that tries each group once needs no breaker, and a few poison groups must not cut it short. */
    flow_init(&worker->flow, &route->policy, resident, system_now_ms());
    worker->link = link_new(base, &settings->database, route, route_id, &worker->log);
    worker->job = drain_job_new(worker->link, route_id, &worker->flow, request);
    worker->unread =
        unread_messages_new(base, route, route_id, &worker->log, worker->link, worker->job->drain);
    worker->chores = chores_new(worker->link, route, route_id, &worker->flow, resident, &worker->log);
    worker->notifier = notifier_new(&settings->database, resident ? sentry_reserve(sentry) : NULL, route,
                                    route_id, &worker->log);
    struct dispatcher dispatcher = {.flow = &worker->flow, .drain = worker->job->drain};
    sender_init(&worker->sender, base, route, dispatcher, &worker->log);
    worker->sender.meter->worker_count++;
}

void worker_deinit(struct worker *worker)
{
    worker->sender.meter->worker_count--;
    sender_deinit(&worker->sender);
    link_free(worker->link);
    chores_free(worker->chores);
    unread_messages_free(worker->unread);
    drain_job_free(worker->job);
    /* No `siding run` may be there to tell of what a drain has blocked. */
    notifier_free(worker->notifier, worker->sentry == NULL);
}

int64_t worker_tick(struct worker *worker)
{
    unread_messages_tick(worker->unread);
    sender_tick(&worker->sender);
    int64_t wake_ms = min_i64(drain_job_tick(worker->job), flow_next_wake_ms(&worker->flow));

    chores_note_target_error(worker->chores, worker->sender.new_error);
    worker->sender.new_error = NULL;
    chores_note_sent(worker->chores, worker->sender.delivered, worker->sender.failed, worker->sender.no_rows);
    if (drain_has_stopped(worker->job->drain) && worker->flow.in_flight == 0)
        chores_stop(worker->chores);
    if (worker->stopping && worker->flow.in_flight == 0 &&
        !unread_messages_wait_for_a_stage(worker->unread) && worker->give_up_ms == NEVER_MS)
        worker->give_up_ms = worker->flow.now_ms + worker->patience_ms;
    return min_i64(min_i64(wake_ms, chores_tick(worker->chores)), worker->give_up_ms);
}

static void forgive_if_brief(struct fault *fault)
{
    if (system_now_ms() - fault->since_ms < STOPPED_AFTER_MS)
        fault_clear(fault);
}

void worker_note_health(struct worker *worker, struct health health)
{
    struct fault own = {0};
    link_find_fault(worker->link, &own);
    worker->sender.meter->is_ready =
        !fault_is_set(&own) && !fault_is_set(&health.database) && !fault_is_set(&health.source);
    forgive_if_brief(&own);
    forgive_if_brief(&health.database);
    sentry_note_stop(worker->sentry, worker->route, fault_is_set(&own) ? own.cause : NULL, false);
    chores_note_health(worker->chores, &health);
}

void worker_stop(struct worker *worker)
{
    worker->stopping = true;
    drain_stop(worker->job->drain);
}

bool worker_has_stopped(const struct worker *worker)
{
    return chores_have_stopped(worker->chores);
}

void worker_renew_patience(struct worker *worker)
{
    worker->give_up_ms = NEVER_MS;
}

bool worker_has_given_up(const struct worker *worker)
{
    return worker->flow.now_ms >= worker->give_up_ms;
}
