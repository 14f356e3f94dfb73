#include "console/metrics.h"

#include "base/numbers.h"
#include "base/pool.h"
#include "base/system.h"
#include "base/wakeup.h"
#include "console/embedded.h"
#include "console/exposition.h"

#include <unistd.h>

enum {
    SCRAPE_WAIT_MS = 3000,
    /* A reading looks at every group, so it is cached for this many times as long as it took. The limit on
     * that grows with the groups, so that a reading that was slow for another reason hides no change of
     * state. */
    CACHE_FACTOR = 20,
    CACHE_MS_WITHOUT_GROUPS = 2000,
    GROUPS_PER_CACHE_MS = 20,
    CACHE_MS_MAX = 30000,
    STALE_MS = 60000,
};

struct metrics {
    struct site *site;
    struct reserve *reserve;
    bool is_alone; /* the process runs no route, so the reserve is this module's own */
    int stop_wakeup;
    struct pool *pool;
    struct event *timeout;
    ARRAY_OF(struct evhttp_request *) scrapes;
    struct rows table;
    bool has_table;
    int64_t read_ms;
    int64_t next_reading_ms;
    struct log_limit log_limit;

    /* These belong to the pool's thread while a reading is under way. */
    struct job job;
    struct database_settings database;
    struct rows fresh;
    struct error error;
    bool succeeded;
    int64_t started_ms;
};

static void answer_scrapes(struct metrics *metrics)
{
    struct meter_readings readings = meters_read();
    struct buffer text = {0};
    bool has_table = metrics->has_table && system_now_ms() - metrics->read_ms < STALE_MS;
    exposition_append_meters(&text, &readings);
    exposition_append_table(&text, has_table ? &metrics->table : NULL, metrics->is_alone ? NULL : &readings);
    for (size_t i = 0; i < metrics->scrapes.count; i++) {
        web_add_body(metrics->scrapes.items[i], buffer_bytes(&text));
        web_reply(metrics->site->server, metrics->scrapes.items[i], 200,
                  "text/plain; version=0.0.4; charset=utf-8");
    }
    metrics->scrapes.count = 0;
    event_del(metrics->timeout);
    buffer_deinit(&text);
    free(readings.items);
}

static void on_timeout(evutil_socket_t socket, short what, void *context)
{
    (void)socket, (void)what;
    answer_scrapes(context);
}

static void read_table(struct job *job)
{
    struct metrics *metrics = CONTAINER_OF(job, struct metrics, job);
    struct session *session = NULL;
    const char *sql = embedded_text(&CONSOLE_STATEMENTS, "metrics.sql");
    if (!session_open_to(&metrics->database, SERVER_PREFER_PRIMARY, &session, &metrics->error)) {
        /* With the connections used up, these figures are what tells which routes are stopped. */
        metrics->succeeded =
            reserve_read(metrics->reserve, &metrics->database, sql, &metrics->fresh, &metrics->error);
        return;
    }
    session_set_timeout(session, metrics->database.timeout_ms);
    session_set_patience(session, pool_goes_on, metrics->pool);
    metrics->succeeded = session_query(session, "begin read only", NO_ARGUMENTS, NULL, &metrics->error) &&
                         session_query(session, "set local jit = off", NO_ARGUMENTS, NULL, &metrics->error) &&
                         session_query(session, sql, NO_ARGUMENTS, &metrics->fresh, &metrics->error) &&
                         session_query(session, "commit", NO_ARGUMENTS, NULL, &metrics->error);
    session_free(session);
    if (metrics->is_alone && metrics->succeeded)
        (void)reserve_keep(metrics->reserve, &metrics->database, metrics->stop_wakeup);
}

static int64_t cache_ms_max(const struct rows *table)
{
    int64_t groups = 0;
    for (size_t row = 0; row < rows_count(table); row++) {
        if (strings_equal(rows_find(table, row, "name"), "siding_parked_groups"))
            groups += strtoll(rows_find(table, row, "value"), NULL, 10);
    }
    return min_i64(CACHE_MS_WITHOUT_GROUPS + groups / GROUPS_PER_CACHE_MS, CACHE_MS_MAX);
}

static void on_read(struct job *job)
{
    struct metrics *metrics = CONTAINER_OF(job, struct metrics, job);
    int64_t now_ms = system_now_ms();
    int64_t cache_ms = metrics->succeeded ? (now_ms - metrics->started_ms) * CACHE_FACTOR : 1000;
    secret_free(metrics->database.url);
    rows_deinit(&metrics->table);
    metrics->table = metrics->fresh;
    metrics->has_table = metrics->succeeded;
    metrics->read_ms = now_ms;
    metrics->next_reading_ms = now_ms + min_i64(cache_ms, cache_ms_max(&metrics->table));
    if (!metrics->succeeded && metrics->error.message[0] != '\0' &&
        log_limit_allows(&metrics->log_limit, now_ms))
        log_warning(&metrics->site->log, "metrics_failed", "%s", metrics->error.message);
    answer_scrapes(metrics);
}

static void start_reading(struct metrics *metrics)
{
    metrics->job = (struct job){.work = read_table, .done = on_read};
    metrics->database = metrics->site->database;
    metrics->database.url = string_copy(metrics->database.url);
    metrics->fresh = (struct rows){0};
    metrics->error = (struct error){0};
    metrics->succeeded = false;
    metrics->started_ms = system_now_ms();
    pool_submit(metrics->pool, &metrics->job);
}

void metrics_handle(struct metrics *metrics, struct evhttp_request *request)
{
    *ARRAY_PUSH(metrics->scrapes) = request;
    if (system_now_ms() < metrics->next_reading_ms) {
        answer_scrapes(metrics);
        return;
    }
    if (pool_job_count(metrics->pool) == 0)
        start_reading(metrics);
    if (metrics->scrapes.count == 1)
        loop_arm(metrics->timeout, SCRAPE_WAIT_MS);
}

struct metrics *metrics_new(struct site *site, struct reserve *reserve)
{
    struct metrics *metrics = NEW(struct metrics);
    metrics->site = site;
    metrics->is_alone = reserve == NULL;
    metrics->reserve = metrics->is_alone ? reserve_new() : reserve;
    metrics->stop_wakeup = wakeup_open();
    metrics->pool = pool_new(site->base, 1);
    metrics->timeout = evtimer_new(site->base, on_timeout, metrics);
    return metrics;
}

void metrics_free(struct metrics *metrics)
{
    if (metrics == NULL)
        return;
    wakeup_signal(metrics->stop_wakeup);
    pool_free(metrics->pool);
    if (metrics->is_alone)
        reserve_free(metrics->reserve);
    close(metrics->stop_wakeup);
    event_free(metrics->timeout);
    rows_deinit(&metrics->table);
    free((void *)metrics->scrapes.items);
    free(metrics);
}
