#include "source/feed.h"

#include "base/numbers.h"
#include "base/system.h"
#include "base/text.h"
#include "base/wakeup.h"
#include "meter/meter.h"

#include <inttypes.h>
#include <stdio.h>

enum {
    LOOK_EVERY_MS = 500,
    TICK_MS = 100,
    SHOW_EVERY_MS = 200,
    LOG_EVERY_MS = 10000,
};

void feed_init(struct feed *feed, struct event_base *base, const struct settings *settings,
               struct intake_route route, const bool *stop_asked)
{
    *feed =
        (struct feed){base,
                      route,
                      settings->log,
                      stop_asked,
                      .admission.chain.route = route.settings,
                      .store = intake_store_new(&settings->database, route.settings, route.id, &feed->log)};
    feed->log.route = route.settings->name;
}

void feed_deinit(struct feed *feed)
{
    admission_deinit(&feed->admission);
    intake_store_free(feed->store);
    feed_place_deinit(&feed->place);
    if (feed->memory != NULL)
        feed->route.settings->source.feed->free_memory(feed->memory);
}

bool feed_wait(struct feed *feed, int64_t until_ms, struct error *error)
{
    loop_wait(feed->base, min_i64(until_ms, system_now_ms() + TICK_MS));
    return *feed->stop_asked ? error_set(error, "it was stopped") : intake_store_keep(feed->store, error);
}

bool feed_sleep(struct feed *feed, int64_t span_ms, struct error *error)
{
    bool ok = true;
    for (int64_t until_ms = system_now_ms() + span_ms; ok && system_now_ms() < until_ms;)
        ok = feed_wait(feed, until_ms, error);
    return ok;
}

static void set_asking(struct feed *feed, bool is_asking)
{
    if (is_asking != feed->is_asking)
        meter_of(feed->route.settings->name)->pull_asked_ms = is_asking ? system_now_ms() : 0;
    feed->is_asking = is_asking;
}

void feed_note_asking(struct feed *feed)
{
    set_asking(feed, true);
}

void feed_note_answer(struct feed *feed)
{
    set_asking(feed, false);
}

bool feed_commit(struct feed *feed, const char *progress, struct error *error)
{
    feed_note_answer(feed);
    int64_t count = intake_store_row_count(feed->store);
    for (bool has_room = count == 0; !has_room;) {
        if (!intake_store_has_room(feed->store, &has_room, error))
            return false;
        if (!has_room)
            feed_show_progress(feed, "waiting for room in the error table");
        if (!has_room && !feed_sleep(feed, TICK_MS, error))
            return false;
    }
    if (!intake_store_commit(feed->store, progress, error))
        return false;
    feed->message_count += count;
    if (feed->route.drain_wakeup >= 0)
        wakeup_signal(feed->route.drain_wakeup);
    return true;
}

void feed_show_progress(struct feed *feed, const char *format, ...)
{
    if (system_now_ms() < feed->next_progress_ms)
        return;
    feed->next_progress_ms = system_now_ms() + (feed->shows_progress ? SHOW_EVERY_MS : LOG_EVERY_MS);
    char text[400];
    FORMAT_INTO(text, format);
    struct buffer line = {0};
    text_append_line(&line, bytes_of_string(text));
    if (feed->shows_progress)
        (void)fprintf(stderr, "\r\033[K%s: %s", feed->log.route, buffer_string(&line));
    else
        log_info(&feed->log, "intake_progress", "%s", buffer_string(&line));
    buffer_deinit(&line);
}

/* `schedule` is NULL unless this is a pull that has one. */
static bool poll_once(struct feed *feed, const char *schedule, struct error *error)
{
    const struct route_settings *route = feed->route.settings;
    bool is_pull = route->source.feed->rest_ms == NULL;
    feed->unit_count = feed->message_count = feed->set_aside_count = feed->retry_after_ms = 0;
    feed->is_hopeless = feed->is_unsettled = feed->has_refused = false;
    feed->next_progress_ms = system_now_ms() + (feed->shows_progress ? SHOW_EVERY_MS : LOG_EVERY_MS);
    bool ok = route->source.feed->poll(feed, error);
    if (feed->shows_progress)
        (void)fputs("\r\033[K", stderr);

    bool has_failed = !ok && !*feed->stop_asked;
    struct buffer trouble = {0};
    if (has_failed)
        text_append_line(&trouble, bytes_of_string(error->message));
    int64_t retry_ms = has_failed ? max_i64(route->policy.retry.backoff_ms, feed->retry_after_ms) : 0;
    if (has_failed && feed->has_refused)
        intake_store_release_refusing(feed->store, (const char *)trouble.data, schedule, error);
    else
        intake_store_release(feed->store, ok, (const char *)trouble.data,
                             feed->is_hopeless || !is_pull ? -1 : retry_ms);
    feed_note_answer(feed);
    buffer_deinit(&trouble);
    if (ok && is_pull && !feed->is_once && feed->message_count > 0)
        log_info(&feed->log, "pulled", "%" PRId64 " messages", feed->message_count);
    return ok;
}

static void rest(const struct feed *feed, int64_t span_ms)
{
    for (int64_t until_ms = system_now_ms() + span_ms; !*feed->stop_asked && system_now_ms() < until_ms;)
        loop_wait(feed->base, until_ms);
}

/* A poll's failure is recorded with its lease. That there can be no poll has to be told by another
 * connection. */
static bool acquire(struct feed *feed, const char *schedule, struct health *health, struct error *error)
{
    int64_t started_ms = system_now_ms();
    bool ok = intake_store_acquire(feed->store, schedule, &feed->place, error);
    if (ok)
        fault_clear(&health->database);
    else
        fault_set(&health->database, started_ms, "%s", error->message);
    meter_set_intake(meter_of(feed->route.settings->name), health);
    return ok;
}

static const char *outlook_of(const struct feed *feed)
{
    if (feed->has_refused)
        return ""; /* its error says what comes next */
    return feed->is_hopeless ? "; the next pull starts anew" : "; trying again";
}

void feed_run_on_schedule(struct feed *feed)
{
    const struct route_settings *route = feed->route.settings;
    bool is_pull = route->source.feed->rest_ms == NULL;
    char *schedule = is_pull ? route->source.feed->schedule(route) : NULL;
    struct health health = HEALTH_WITHOUT_FAULT;
    for (struct log_limit limit = {0}; !*feed->stop_asked;) {
        struct error error;
        bool ok = acquire(feed, schedule, &health, &error) &&
                  (feed->place.status != FEED_OURS || poll_once(feed, schedule, &error));
        if (!ok && !*feed->stop_asked && log_limit_allows(&limit, system_now_ms()))
            log_warning(&feed->log, "source_failed", "%s%s", error.message, outlook_of(feed));
        int64_t span_ms = is_pull ? LOOK_EVERY_MS : route->source.feed->rest_ms(route);
        rest(feed, !ok || feed->place.status == FEED_BUSY || feed->is_unsettled
                       ? min_i64(span_ms, LOOK_EVERY_MS)
                       : span_ms);
    }
    free(schedule);
}

bool feed_run_once(struct feed *feed, bool *was_done_elsewhere, struct error *error)
{
    feed->is_once = true;
    for (int64_t ended_count = -1; !*feed->stop_asked; rest(feed, TICK_MS)) {
        if (!intake_store_acquire(feed->store, NULL, &feed->place, error))
            return false;
        *was_done_elsewhere = ended_count >= 0 && feed->place.ended_count > ended_count;
        if (*was_done_elsewhere) {
            intake_store_release(feed->store, false, NULL, -1);
            return true;
        }
        if (feed->place.status == FEED_OURS)
            return poll_once(feed, NULL, error);
        ended_count = feed->place.ended_count;
    }
    return error_set(error, "it was stopped");
}
