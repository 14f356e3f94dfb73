/* A worker is what `siding run` and `siding drain` have in common for one route. It owns flow control, the
 * sender, the drain and the chores, and runs them on one event loop with one connection to the database. */
#pragma once

#include "batch/chores.h"
#include "batch/drain_job.h"
#include "batch/notices/notifier.h"
#include "batch/sentry.h"
#include "route/sender.h"
#include "route/unread_messages.h"

struct worker {
    const struct route_settings *route;
    struct log log;
    struct flow_control flow;
    struct link *link;
    struct drain_job *job;
    struct unread_messages *unread;
    struct chores *chores;
    struct notifier *notifier;
    struct sentry *sentry;
    struct sender sender;
    int64_t patience_ms; /* with the database, once stopping */
    int64_t give_up_ms;
    bool stopping;
};

/* With a `request` it drains once, and with a `sentry` continuously. The other is NULL. Borrows its
 * arguments, and must not be moved. */
void worker_init(struct worker *worker, struct event_base *base, const struct settings *settings,
                 const struct route_settings *route, int32_t route_id, const struct plan_request *request,
                 struct sentry *sentry);
/* Waits for notices that are being sent. */
void worker_deinit(struct worker *worker);

/* Call after every event of the loop. Returns when to call again at the latest. */
int64_t worker_tick(struct worker *worker);

/* For `siding run`, a few times a second, and before the first tick: how the route's intake is. */
void worker_note_health(struct worker *worker, struct health health);

/* Starts no more parked messages. Requests under way finish and are recorded. */
void worker_stop(struct worker *worker);
bool worker_has_stopped(const struct worker *worker);
/* Whether it has been stopping, with no request open, for longer than the database's timeout. */
bool worker_has_given_up(const struct worker *worker);
/* Starts that time again, because the stop is waiting for something other than the database. */
void worker_renew_patience(struct worker *worker);
