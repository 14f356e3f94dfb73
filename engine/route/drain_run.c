#include "route/drain_run.h"

#include "base/numbers.h"
#include "base/system.h"
#include "route/worker.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    PROGRESS_EVERY_MS = 200,
    DATABASE_PATIENCE_MS = 60 * 1000
};

static const char ERASE_LINE[] = "\r\033[K";

/* Leaves the cursor at the start of the line, so that a log line writes over it. */
static void show_progress(const struct worker *worker, int64_t started_ms)
{
    const struct plan *plan = round_store_first_plan(worker->job->store);
    if (plan == NULL)
        return;
    const struct sender *sender = &worker->sender;
    (void)fprintf(stderr,
                  "%s%.24s: %" PRId64 " of %" PRId64 " delivered, %" PRId64 " failed, %" PRId64 "/s\r",
                  ERASE_LINE, worker->log.route, sender->delivered, plan->message_count, sender->failed,
                  sender->delivered * 1000 / max_i64(worker->flow.now_ms - started_ms, 1));
}

static void stop_if_due(struct worker *worker, const struct drain_run *run, struct drain_summary *summary)
{
    int64_t now_ms = system_now_ms();
    if (worker->stopping)
        return;
    if (*run->interrupted || now_ms >= run->deadline_ms) {
        summary->ending = *run->interrupted ? DRAIN_INTERRUPTED : DRAIN_OUT_OF_TIME;
        worker_stop(worker);
    } else if (worker->flow.suspension != SUSPENSION_NONE) {
        summary->ending = worker->flow.suspension == SUSPENSION_PAUSED ? DRAIN_PAUSED : DRAIN_MAINTENANCE;
        worker_stop(worker);
    } else if (link_failing_since_ms(worker->link) <= now_ms - DATABASE_PATIENCE_MS) {
        worker_stop(worker);
    }
}

bool drain_run(struct event_base *base, const struct settings *settings, const struct route_settings *route,
               int32_t route_id, const struct drain_run *run, struct drain_summary *summary,
               struct error *error)
{
    struct worker worker;
    worker_init(&worker, base, settings, route, route_id, &run->request, NULL);
    chores_report_run(worker.chores, run->id);
    *summary = (struct drain_summary){DRAIN_FINISHED, INT64_MAX, 0, 0};
    int64_t started_ms = worker.flow.now_ms;
    for (int64_t next_look_ms = started_ms;;) {
        stop_if_due(&worker, run, summary);
        int64_t wake_ms = worker_tick(&worker);
        if (worker_has_stopped(&worker) || worker_has_given_up(&worker))
            break;
        if (worker.flow.now_ms >= next_look_ms) {
            next_look_ms = worker.flow.now_ms + PROGRESS_EVERY_MS;
            if (run->shows_progress)
                show_progress(&worker, started_ms);
        }
        loop_wait(base, min_i64(wake_ms, next_look_ms));
    }
    if (run->shows_progress)
        (void)fputs(ERASE_LINE, stderr);

    if (round_store_first_plan(worker.job->store) != NULL)
        summary->through_id = round_store_first_plan(worker.job->store)->through_id;
    summary->delivered = worker.sender.delivered;
    summary->failed = worker.sender.failed;
    bool recorded = drain_has_stopped(worker.job->drain);
    if (!recorded)
        error_set(error, "route \"%s\": cannot record the drain's work: %s", route->name,
                  link_failing_since_ms(worker.link) == NEVER_MS ? "the database does not answer"
                                                                 : link_error(worker.link)->message);
    worker_deinit(&worker);
    return recorded;
}
