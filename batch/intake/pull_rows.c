/* A pull from a SQL query. Its rows stream by in the order of the watermark, and each is one JSON object. */
#include "batch/intake/feed.h"

#include "base/system.h"
#include "base/text.h"
#include "message/headers.h"
#include "message/parts.h"
#include "store/session.h"

#include <inttypes.h>
#include <string.h>

struct row_pull {
    struct feed *feed;
    struct buffer headers;
    char *watermark; /* of the last row */
    int64_t held_bytes;
    struct error *error;
    bool failed;
};

static bool commit(struct row_pull *pull, bool is_last)
{
    struct buffer progress = {0};
    buffer_append_string(&progress, is_last ? "{\"ended\":true,\"watermark\":" : "{\"watermark\":");
    text_append_json(&progress, bytes_of_string(pull->watermark));
    buffer_append_byte(&progress, '}');
    bool ok = feed_commit(pull->feed, buffer_string(&progress), pull->error);
    buffer_deinit(&progress);
    pull->held_bytes = 0;
    pull->failed = !ok;
    feed_show_progress(pull->feed, "%" PRId64 " messages", pull->feed->message_count);
    return ok;
}

/* Rows with the same watermark are committed together, or a restart would pass over the rest of them. */
static bool take_row(struct row_pull *pull, const char *json, const char *watermark)
{
    struct feed *feed = pull->feed;
    if (watermark == NULL)
        return error_set(pull->error, "a row has no watermark");
    if (strcmp(watermark, pull->watermark) != 0) {
        if (intake_store_is_due(feed->store) && !(feed_wait(feed, 0, pull->error) && commit(pull, false)))
            return false;
        free(pull->watermark);
        pull->watermark = string_copy(watermark);
    }
    struct message draft = {.body = bytes_of_string(json),
                            .headers = buffer_bytes(&pull->headers),
                            .topic = bytes_of_string("pull"),
                            .partition = -1,
                            .offset = -1,
                            .timestamp_ms = system_wall_ms()};
    intake_store_add(feed->store, admit(&feed->admission, draft, BYTES_ABSENT));
    pull->held_bytes += (int64_t)draft.body.size;
    return (intake_store_row_count(feed->store) <= PARTS_COUNT_MAX && pull->held_bytes <= PARTS_BYTES_MAX) ||
           error_set(pull->error, "over 100,000 rows, or 256 MiB, have the same watermark");
}

static bool on_rows(void *context, const struct rows *rows)
{
    struct row_pull *pull = context;
    pull->failed = rows_count(rows) > 0 && !take_row(pull, rows_cell(rows, 0, 0), rows_cell(rows, 0, 1));
    return !pull->failed;
}

static bool while_silent(void *context)
{
    struct row_pull *pull = context;
    pull->failed = !feed_wait(pull->feed, 0, pull->error);
    return !pull->failed;
}

/* Release with free(). */
static char *query_of(const struct sql_pull_settings *sql)
{
    struct buffer column = {0};
    for (const char *at = sql->watermark; *at != '\0'; at++)
        buffer_append(&column, *at == '"' ? "\"\"" : at, *at == '"' ? 2 : 1);
    struct bytes query = text_trim(bytes_of_string(sql->query));
    query.size -= query.data[query.size - 1] == ';';
    char *text = string_format(
        "select row_to_json(pulled.*)::text, pulled.\"%s\"::text from (%.*s\n) pulled order by pulled.\"%s\"",
        buffer_string(&column), (int)query.size, (const char *)query.data, buffer_string(&column));
    buffer_deinit(&column);
    return text;
}

static bool connect_to(const struct pull_settings *settings, struct session **session, struct error *error)
{
    const struct database_settings database = {settings->sql.url, settings->timeout_ms};
    return session_open_to(&database, SERVER_ANY, session, error) ||
           error_hint(error, "check source.pull.sql.url, and that the server is running");
}

static bool pull_rows(struct feed *feed, struct error *error)
{
    const struct pull_settings *settings = &feed->route.settings->source.pull;
    char *start = string_copy(feed->place.watermark != NULL ? feed->place.watermark : settings->sql.start);
    struct row_pull pull = {.feed = feed, .watermark = string_copy(start), .error = error};
    headers_append_for_new_body(&pull.headers, bytes_of_string(""), bytes_of_string("application/json"));
    char *query = query_of(&settings->sql);

    struct session *session = NULL;
    bool ok = connect_to(settings, &session, error);
    if (ok) {
        session_set_timeout(session, settings->timeout_ms);
        session_set_patience(session, while_silent, &pull);
    }
    ok = ok && session_query(session, "begin read only", NO_ARGUMENTS, NULL, error) &&
         session_query(session, "set local datestyle = iso", NO_ARGUMENTS, NULL, error) &&
         session_stream(session, query, ARGUMENTS(start), on_rows, &pull, error) && !pull.failed &&
         commit(&pull, true);
    feed->is_hopeless = !ok && !pull.failed && session != NULL && !session_is_broken(session);
    session_free(session);
    free(query);
    free(start);
    free(pull.watermark);
    buffer_deinit(&pull.headers);
    return ok;
}

static bool check(const struct route_settings *route, struct error *warning, struct error *error)
{
    (void)warning;
    struct session *session = NULL;
    bool ok = connect_to(&route->source.pull, &session, error);
    session_free(session);
    return ok;
}

const struct feed_kind ROWS_FEED = {.take_turn = pull_rows, .check = check};
