#include "batch/chores.h"

#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "store/chore_store.h"

#include <inttypes.h>

enum {
    REPORT_EVERY_MS = 1000,
    REPORT_VALID_MS = 10000,
    READING_EVERY_MS = 250,
    SCAN_EVERY_MS = 1000,
    /* Measuring the table or expiring messages reads every group. The next scan waits this many times as long
     * as the last one took. */
    SCAN_REST_FACTOR = 20,
    EXPIRE_MESSAGES_MAX = 1000,
    PRUNE_EVERY_MS = 5000,
    PRUNE_ROWS_MAX = 500,
};

enum route_state {
    STATE_RUNNING,
    STATE_PAUSED,
    STATE_MAINTENANCE,
    STATE_OUTAGE,
    STATE_FULL,
    STATE_THROTTLED,
    STATE_STOPPED
};

static const struct {
    const char *reported; /* the view finds a pause for itself */
    enum log_level level;
    const char *event;
    const char *message;
} STATES[] = {
    [STATE_RUNNING] = {"running", LOG_LEVEL_INFO, "route_running", "deliveries and intake have resumed"},
    [STATE_PAUSED] = {"running", LOG_LEVEL_INFO, "route_paused", "halted or paused until siding.resume()"},
    [STATE_MAINTENANCE] = {"maintenance", LOG_LEVEL_INFO, "route_maintenance",
                           "paused for its maintenance window"},
    [STATE_OUTAGE] =
        {"outage", LOG_LEVEL_WARNING, "route_outage",
         "the target fails every request; it is only probed until one succeeds, and intake stops "
         "after a search for groups that it accepts"},
    [STATE_FULL] = {"full", LOG_LEVEL_WARNING, "route_full",
                    "the error table is at its limit; intake is paused until there is room"},
    [STATE_THROTTLED] = {"throttled", LOG_LEVEL_WARNING, "route_throttled",
                         "the target asks for fewer requests; the route slows to what it takes"},
    [STATE_STOPPED] = {"stopped", LOG_LEVEL_WARNING, "route_stopped",
                       "nothing can be taken in until the database lets it"},
};

struct chores {
    struct chore_store *store;
    struct flow_control *flow;
    struct meter *meter;
    const struct log *log;
    int64_t pull_timeout_ms;
    bool resident;
    bool busy;
    int64_t started_ms; /* of the chore under way */
    bool stopping;
    bool last_report_made;

    enum route_state state;
    struct health health;
    char *error;            /* since the last report */
    char *target_error;     /* the latest */
    struct answers answers; /* of the last report; kept for the next one if that has failed */
    int64_t delivered;
    int64_t failed;
    int64_t reported_delivered;
    int64_t reported_failed;
    int64_t no_rows;
    int64_t reported_no_rows;
    int64_t next_report_ms;

    const struct names *listed; /* the route's topics or queues, or NULL */
    const struct sequencer *sequencer;
    int64_t next_reading_ms;

    int64_t next_table_size_ms;
    int64_t parked_messages_before; /* flow control's counts when the size was asked for */
    int64_t parked_bytes_before;
    int64_t next_expiry_ms;
    int64_t next_prune_ms;

    int64_t run_id;
    int64_t next_progress_ms;
};

struct chores *chores_new(struct link *link, const struct route_settings *route, int32_t route_id,
                          struct flow_control *flow, bool resident, const struct log *log)
{
    const struct limits *limits = &flow->policy->limits;
    struct chores *chores = NEW(struct chores);
    chores->store = chore_store_new(link, route_id, chores);
    chores->flow = flow;
    chores->meter = meter_of(route->name);
    chores->log = log;
    chores->pull_timeout_ms = route->source.request_timeout_ms;
    chores->resident = resident;
    chores->health = HEALTH_WITHOUT_FAULT;
    chores->listed = route->source.streams;
    chores->next_table_size_ms =
        resident && (limits->parked_messages > 0 || limits->parked_bytes > 0) ? 0 : NEVER_MS;
    chores->next_expiry_ms = resident && limits->parked_age_ms > 0 ? 0 : NEVER_MS;
    chores->next_reading_ms = chores->next_progress_ms = NEVER_MS;
    return chores;
}

void chores_free(struct chores *chores)
{
    if (chores == NULL)
        return;
    chore_store_free(chores->store);
    free(chores->error);
    free(chores->target_error);
    free(chores);
}

void chores_report_reading(struct chores *chores, const struct route_settings *route,
                           const struct sequencer *sequencer)
{
    if (route->order.kind == ORDERING_NONE || route->order.kind == ORDERING_LATEST)
        return;
    chores->sequencer = sequencer;
    chores->next_reading_ms = 0;
}

void chores_report_run(struct chores *chores, int64_t run_id)
{
    chores->run_id = run_id;
    chores->next_progress_ms = chores->flow->now_ms + REPORT_EVERY_MS;
}

void chores_note_source_error(struct chores *chores, char *error)
{
    if (error == NULL)
        return;
    free(chores->error);
    chores->error = error;
}

void chores_note_target_error(struct chores *chores, char *error)
{
    if (error == NULL)
        return;
    free(chores->error);
    free(chores->target_error);
    chores->error = string_copy(error);
    chores->target_error = error;
}

void chores_note_health(struct chores *chores, const struct health *health)
{
    if (fault_is_set(&health->source) != fault_is_set(&chores->health.source))
        chores->next_report_ms = 0;
    chores->health = *health;
    chores->meter->lag = health->lag;
}

void chores_note_sent(struct chores *chores, int64_t delivered, int64_t failed, int64_t no_rows)
{
    chores->delivered = delivered;
    chores->failed = failed;
    chores->no_rows = no_rows;
}

static enum route_state current_state(const struct chores *chores)
{
    const struct flow_control *flow = chores->flow;
    /* Intake fails on a halted route too, but that route is reported as paused and not as stopped. */
    if (fault_is_set(&chores->health.database) && flow->suspension != SUSPENSION_PAUSED)
        return STATE_STOPPED;
    if (flow->suspension != SUSPENSION_NONE)
        return flow->suspension == SUSPENSION_PAUSED ? STATE_PAUSED : STATE_MAINTENANCE;
    if (flow->breaker.open)
        return STATE_OUTAGE;
    if (flow_is_full(flow, 0, 0))
        return STATE_FULL;
    return flow_is_throttled(flow) ? STATE_THROTTLED : STATE_RUNNING;
}

static void log_state_change(struct chores *chores)
{
    enum route_state state = current_state(chores);
    chores->meter->breaker_is_open = chores->flow->breaker.open;
    if (state == chores->state)
        return;
    chores->state = state;
    chores->next_report_ms = 0;
    log_write(chores->log, STATES[state].level, STATES[state].event, "%s", STATES[state].message);
}

static int64_t after_scan_ms(const struct chores *chores)
{
    int64_t now_ms = system_now_ms();
    return now_ms + max_i64(SCAN_EVERY_MS, min_i64((now_ms - chores->started_ms) * SCAN_REST_FACTOR, 30000));
}

static void on_progress_noted(void *context, struct chore_result result)
{
    (void)result;
    struct chores *chores = context;
    chores->busy = false;
}

static void count_arrivals(struct chores *chores, struct bytes arrivals)
{
    for (struct reader rest = {.rest = arrivals}; rest.rest.size > 0;) {
        uint32_t count = reader_u32(&rest);
        struct message message = {.group = reader_bytes(&rest, reader_u32(&rest))};
        message.group_hash = digest_of(message.group);
        for (uint32_t i = 0; i < count; i++)
            meter_received(chores->meter, &message, false);
    }
}

static void on_reported(void *context, struct chore_result result)
{
    struct chores *chores = context;
    chores->busy = false;
    if (result.succeeded)
        chores->answers = (struct answers){0};
    count_arrivals(chores, result.arrivals);
    if (result.messages > 0)
        chores->next_report_ms = 0;
}

static void on_reading_noted(void *context, struct chore_result result)
{
    (void)result;
    struct chores *chores = context;
    chores->busy = false;
    chores->next_reading_ms = system_now_ms() + READING_EVERY_MS;
}

static void on_counted(void *context, struct chore_result result)
{
    struct chores *chores = context;
    struct flow_control *flow = chores->flow;
    chores->busy = false;
    chores->next_table_size_ms = result.succeeded ? after_scan_ms(chores) : system_now_ms() + SCAN_EVERY_MS;
    /* What was parked meanwhile may be counted twice, until the next measurement. */
    if (result.succeeded)
        flow_set_table_size(flow, result.messages + flow->parked_messages - chores->parked_messages_before,
                            result.bytes + flow->parked_bytes - chores->parked_bytes_before);
}

static void on_expired(void *context, struct chore_result result)
{
    struct chores *chores = context;
    chores->busy = false;
    chores->next_expiry_ms = result.messages == EXPIRE_MESSAGES_MAX ? system_now_ms() : after_scan_ms(chores);
    if (result.messages > 0)
        log_warning(chores->log, "messages_expired",
                    "%" PRId64
                    " messages older than limits.parked_age were moved to the history, undelivered",
                    result.messages);
}

/* Old rows are deleted in small batches, with pauses in which the drain has the connection to itself. */
static void on_pruned(void *context, struct chore_result result)
{
    struct chores *chores = context;
    int64_t now_ms = system_now_ms();
    chores->busy = false;
    chores->next_prune_ms =
        now_ms + (result.messages == PRUNE_ROWS_MAX ? 2 * (now_ms - chores->started_ms) : PRUNE_EVERY_MS);
}

static struct silence current_silence(const struct chores *chores)
{
    const struct flow_control *flow = chores->flow;
    int64_t asked_ms = chores->meter->pull_asked_ms;
    return (struct silence){.target_ms = flow->in_flight > 0 ? flow->now_ms - flow->silent_since_ms : -1,
                            .source_ms = asked_ms > 0 ? system_now_ms() - asked_ms : -1,
                            .source_timeout_ms = chores->pull_timeout_ms};
}

static void report(struct chores *chores)
{
    struct flow_control *flow = chores->flow;
    struct buffer traffic = {0};
    if (flow->answers.has_delivered || (!chores->answers.has_delivered && !chores->answers.has_failed)) {
        chores->answers = flow->answers;
        flow->answers = (struct answers){0};
    }
    if (chores->resident && !chores->stopping)
        meter_take_traffic(chores->meter, flow->now_ms, &traffic);
    struct report report = {
        .state = chores->resident && !chores->stopping ? STATES[chores->state].reported : NULL,
        .cause = chores->state == STATE_STOPPED  ? chores->health.database.cause
                 : chores->state == STATE_OUTAGE ? chores->target_error
                                                 : NULL,
        .health = &chores->health,
        .listed = chores->listed,
        .answers = &chores->answers,
        .target_error = chores->target_error,
        .silence = current_silence(chores),
        .valid_ms = REPORT_VALID_MS,
        .delivered_ago_ms =
            flow->delivered_start_ms == INT64_MIN ? -1 : flow->now_ms - flow->delivered_start_ms,
        .error = chores->error,
        .delivered = chores->delivered - chores->reported_delivered,
        .failed = chores->failed - chores->reported_failed,
        .no_rows = chores->no_rows - chores->reported_no_rows,
        .traffic = (const char *)traffic.data,
    };
    chore_store_report(chores->store, &report, on_reported);
    buffer_deinit(&traffic);
    chores->reported_delivered = chores->delivered;
    chores->reported_failed = chores->failed;
    chores->reported_no_rows = chores->no_rows;
    free(chores->error);
    chores->error = NULL;
    chores->last_report_made = chores->stopping;
    chores->next_report_ms = flow->now_ms + REPORT_EVERY_MS;
}

int64_t chores_tick(struct chores *chores)
{
    const struct flow_control *flow = chores->flow;
    log_state_change(chores);
    if (chores->busy || chores->last_report_made)
        return NEVER_MS;
    if (chores->stopping || flow->now_ms >= chores->next_report_ms) {
        report(chores);
    } else if (flow->now_ms >= chores->next_reading_ms) {
        chore_store_note_reading(chores->store, chores->listed, chores->sequencer, on_reading_noted);
    } else if (flow->now_ms >= chores->next_table_size_ms) {
        chores->parked_messages_before = flow->parked_messages;
        chores->parked_bytes_before = flow->parked_bytes;
        chore_store_table_size(chores->store, on_counted);
    } else if (flow->now_ms >= chores->next_expiry_ms) {
        chore_store_expire(chores->store, flow->policy->limits.parked_age_ms, EXPIRE_MESSAGES_MAX,
                           on_expired);
    } else if (flow->now_ms >= chores->next_progress_ms) {
        chores->next_progress_ms = flow->now_ms + REPORT_EVERY_MS;
        chore_store_update_run(chores->store, chores->run_id, chores->delivered, chores->failed,
                               on_progress_noted);
    } else if (flow->now_ms >= chores->next_prune_ms) {
        chore_store_prune(chores->store, PRUNE_ROWS_MAX, on_pruned);
    } else {
        return min_i64(
            min_i64(min_i64(chores->next_report_ms, chores->next_reading_ms), chores->next_progress_ms),
            min_i64(chores->next_prune_ms, min_i64(chores->next_table_size_ms, chores->next_expiry_ms)));
    }
    chores->busy = true;
    chores->started_ms = flow->now_ms;
    return NEVER_MS;
}

void chores_stop(struct chores *chores)
{
    chores->stopping = true;
}

bool chores_have_stopped(const struct chores *chores)
{
    return chores->last_report_made && !chores->busy;
}
