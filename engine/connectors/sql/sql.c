/* Shares a few connections among the messages in flight, so that none waits long for another.
 *
 * A statement first runs with others queued behind it, and so gets little time and less for a lock. One that
 * meets a lock waits here, on no connection, and tries again. One that is slow runs again alone. */
#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "connectors/sql/channel.h"
#include "connectors/sql/check.h"
#include "target/pending.h"
#include "target/preview.h"

#include <inttypes.h>

enum {
    SHARED_WORK_MS = 200, /* what a statement with others behind it may take, besides one wait for a lock */
    SHARED_TRAVEL_MS = 1000, /* and what the network and the commits before it may */
    MARGIN_MAX_MS = 500,
    LOCK_PAUSE_FIRST_MS = 25,
    LOCK_PAUSE_MAX_MS = 1000,
};

struct sql_target {
    struct target target;
    const struct sql_target_settings *settings;
    struct log_limit log_limit;
    struct channel_listener listener;
    struct channel **channels;
    struct event *tick;
    struct list waiting;   /* those requests that want a connection */
    int64_t margin_ms;     /* between the last moment for a commit and the deadline, for its answer */
    int64_t shared_run_ms; /* for a statement that is not alone */
};

struct request {
    struct pending pending;
    struct list waiting_link;
    struct sql_target *sql;
    struct attempt attempt;
    bool is_pausing;        /* the timer ends a wait for a lock, not the request */
    int64_t pause_ms;       /* the last such wait */
    int64_t written_ms;     /* of the last attempt */
    int64_t commit_by_ms;   /* likewise */
    struct refusal refusal; /* the outcome that it would have if it ended now */
};

static void request_free(struct request *request)
{
    list_remove(&request->waiting_link);
    refusal_deinit(&request->refusal);
    pending_free(&request->pending);
}

static void finish_as(struct request *request, const struct outcome *outcome)
{
    struct target *target = &request->sql->target;
    target->done(target->context, &request->pending.send, outcome);
    request_free(request);
}

static void finish(struct request *request)
{
    struct sql_target *sql = request->sql;
    struct outcome outcome = refusal_outcome(&request->refusal);
    struct error summary;
    if (outcome.class == OUTCOME_SUCCESS) {
        error_set(&summary, "timeout: no connection was free within %" PRId64 " ms",
                  sql->settings->basics.timeout_ms);
        outcome = (struct outcome){.class = OUTCOME_OUTAGE, .summary = summary.message, .is_blameless = true};
    }
    finish_as(request, &outcome);
}

static void enqueue(struct request *request)
{
    list_append(&request->sql->waiting, &request->waiting_link);
    loop_arm(request->pending.timer, request->pending.send.deadline_ms - system_now_ms());
    event_active(request->sql->tick, EV_TIMEOUT, 0);
}

static void on_timer(struct pending *pending)
{
    struct request *request = CONTAINER_OF(pending, struct request, pending);
    if (request->is_pausing) {
        request->is_pausing = false;
        enqueue(request);
        return;
    }
    if (request->attempt.channel != NULL) {
        struct error why;
        error_set(&why, "timeout: no answer within %" PRId64 " ms",
                  request->sql->settings->basics.timeout_ms);
        channel_abandon(request->attempt.channel, why.message);
    }
    finish(request);
}

static int64_t last_moment_ms(const struct request *request)
{
    return request->pending.send.deadline_ms - request->sql->margin_ms;
}

/* The send must not fail yet: its group could go on, and the lost attempt commit behind its successors. */
static void on_lost(void *context, struct attempt *attempt, const char *why, bool was_first)
{
    struct sql_target *sql = context;
    struct request *request = CONTAINER_OF(attempt, struct request, attempt);
    refusal_set(&request->refusal, OUTCOME_OUTAGE, "%s", why);
    request->refusal.is_blameless = !was_first;
    request->refusal.is_in_doubt = true;
    loop_arm(request->pending.timer, request->commit_by_ms + sql->margin_ms - system_now_ms());
}

static void on_committed(struct request *request, const struct reply *reply)
{
    struct outcome outcome = {.class = OUTCOME_SUCCESS, .summary = "committed"};
    if (reply_has_no_rows(reply))
        outcome = (struct outcome){.class = request->sql->settings->on_no_rows,
                                   .summary = "the statement found no row",
                                   .touched_no_row = true};
    finish_as(request, &outcome);
}

static void on_locked(struct request *request)
{
    request->pause_ms = min_i64(max_i64(request->pause_ms * 2, LOCK_PAUSE_FIRST_MS), LOCK_PAUSE_MAX_MS);
    request->is_pausing = system_now_ms() + request->pause_ms < last_moment_ms(request);
    if (request->is_pausing)
        loop_arm(request->pending.timer, request->pause_ms);
    else
        finish(request);
}

static void on_cancelled(struct sql_target *sql, struct request *request)
{
    /* It is slow by its own fault only if it had a fair part of its time, or spent that on a lock. */
    bool had_time =
        request->attempt.is_alone &&
        (request->pending.send.deadline_ms - request->written_ms) * 2 >= sql->settings->basics.timeout_ms;
    request->refusal.is_blameless = !had_time && request->pause_ms == 0;
    if (request->attempt.is_alone) {
        finish(request);
        return;
    }
    if (log_limit_allows(&sql->log_limit, system_now_ms()))
        log_info(sql->target.log, "statement_slow",
                 "a statement was rolled back as too slow to share a connection, and runs again alone; if "
                 "most take over %" PRId64 " ms, set target.sql.pipeline to 1",
                 sql->shared_run_ms);
    request->attempt.is_alone = true;
    enqueue(request);
}

static void on_answered(void *context, struct attempt *attempt, const struct reply *reply)
{
    struct request *request = CONTAINER_OF(attempt, struct request, attempt);
    if (reply->error == NULL) {
        on_committed(request, reply);
        return;
    }
    refusal_set_from_server(&request->refusal, reply->error);
    if (result_has_sqlstate(reply->error, SQLSTATE_LOCKED))
        on_locked(request);
    else if (result_has_sqlstate(reply->error, SQLSTATE_CANCELLED))
        on_cancelled(context, request);
    else
        finish(request);
}

static void on_changed(void *context, const struct outcome *refusal)
{
    struct sql_target *sql = context;
    bool is_hopeless = refusal != NULL;
    for (int32_t i = 0; is_hopeless && i < sql->settings->connections; i++)
        is_hopeless = !channel_is_alive(sql->channels[i]);
    if (is_hopeless) {
        LIST_EACH (request, &sql->waiting, struct request, waiting_link)
            finish_as(request, refusal);
    }
    event_active(sql->tick, EV_TIMEOUT, 0);
}

/* Returns the channel with the least to do, or NULL. */
static struct channel *best_channel(const struct sql_target *sql)
{
    struct channel *best = NULL;
    for (int32_t i = 0; i < sql->settings->connections; i++) {
        struct channel *channel = sql->channels[i];
        if (channel_has_room(channel) && (best == NULL || channel_depth(channel) < channel_depth(best)))
            best = channel;
    }
    return best;
}

/* Slow statements leave one connection to the others. */
static bool may_run_alone(const struct sql_target *sql)
{
    const struct sql_target_settings *settings = sql->settings;
    int32_t taken = 0;
    for (int32_t i = 0; i < settings->connections; i++)
        taken += channel_is_taken(sql->channels[i]);
    return settings->pipeline == 1 || taken < max_i64(settings->connections - 1, 1);
}

static void write_request(struct sql_target *sql, struct request *request, struct channel *channel)
{
    struct transaction_limits limits = {sql->settings->lock_timeout_ms, sql->settings->basics.timeout_ms,
                                        last_moment_ms(request)};
    request->written_ms = system_now_ms();
    if (!request->attempt.is_alone) {
        /* The limit is kept short, because after a lost connection the request must wait for it. */
        int64_t needed_ms = (channel_depth(channel) + 1) * sql->shared_run_ms + SHARED_TRAVEL_MS;
        limits.run_ms = sql->shared_run_ms;
        limits.commit_by_ms = min_i64(limits.commit_by_ms, request->written_ms + needed_ms);
    }
    request->commit_by_ms = limits.commit_by_ms;
    list_remove(&request->waiting_link);
    if (!channel_send(channel, &request->attempt, request->pending.send.message, limits, &request->refusal))
        finish(request);
}

static void on_tick(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    struct sql_target *sql = context;
    for (int32_t i = 0; !list_is_empty(&sql->waiting) && i < sql->settings->connections; i++)
        channel_open(sql->channels[i]);
    LIST_EACH (request, &sql->waiting, struct request, waiting_link) {
        struct channel *channel = best_channel(sql);
        if (channel == NULL)
            return;
        if (system_now_ms() < last_moment_ms(request) && (!request->attempt.is_alone || may_run_alone(sql)))
            write_request(sql, request, channel);
    }
}

static void sql_send(struct target *target, const struct send *send)
{
    struct sql_target *sql = CONTAINER_OF(target, struct sql_target, target);
    struct request *request = pending_new(sizeof *request, target, send, on_timer);
    request->sql = sql;
    request->attempt.deadline_ms = send->deadline_ms;
    request->attempt.is_alone = sql->settings->pipeline == 1;
    enqueue(request);
}

static void sql_deinit(struct target *target)
{
    struct sql_target *sql = CONTAINER_OF(target, struct sql_target, target);
    for (int32_t i = 0; i < sql->settings->connections; i++)
        channel_free(sql->channels[i]);
    LIST_EACH (request, &target->pending, struct request, pending.link)
        request_free(request);
    event_free(sql->tick);
    free((void *)sql->channels);
}

static void sql_init(struct target *target, const void *settings)
{
    struct sql_target *sql = CONTAINER_OF(target, struct sql_target, target);
    sql->settings = settings;
    int64_t timeout_ms = sql->settings->basics.timeout_ms;
    sql->listener = (struct channel_listener){sql, on_answered, on_lost, on_changed};
    sql->tick = evtimer_new(target->base, on_tick, sql);
    sql->margin_ms = min_i64(timeout_ms / 10, MARGIN_MAX_MS);
    sql->shared_run_ms = min_i64(sql->settings->lock_timeout_ms + SHARED_WORK_MS, max_i64(timeout_ms / 4, 1));
    list_init(&sql->waiting);
    sql->channels =
        (struct channel **)memory_zeroed((size_t)sql->settings->connections, sizeof(struct channel *));
    for (int32_t i = 0; i < sql->settings->connections; i++)
        sql->channels[i] = channel_new(target->base, settings, &sql->listener);
}

static bool sql_preview(const struct route_settings *route, const struct target_settings *target,
                        const struct send *send, struct buffer *out, struct buffer *reason)
{
    (void)route;
    const struct sql_target_settings *settings = target->settings;
    struct binding binding;
    struct refusal refusal = {0};
    binding_init(&binding, settings);
    bool ok = binding_fill(&binding, send->message, &refusal);
    buffer_append_bytes(reason, buffer_bytes(&refusal.summary));
    preview_field(out, "statement", bytes_of_string(settings->statement));
    for (size_t i = 0; ok && i < settings->parameters.count; i++) {
        buffer_append_format(out, "$%zu ", i + 1);
        preview_field(out, settings->parameters.items[i], bytes_of_string(binding.values[i]));
    }
    binding_deinit(&binding);
    refusal_deinit(&refusal);
    return ok;
}

const struct target_adapter SQL_TARGET = {
    sizeof(struct sql_target), sql_init, sql_send, sql_deinit, sql_check, sql_preview};
