#include "store/new_group_by.h"

#include "base/base64.h"
#include "base/json.h"
#include "core/offsets.h"

/* Text cannot carry every byte, and encode() breaks its lines. */
#define BASE64(column) "translate(encode(" column ", 'base64'), E'\\n', '') as " column

static const char OPEN_CURSOR[] = "declare parked no scroll cursor for select id, partition, source_offset, "
                                  "timestamp_ms, " BASE64("topic") ", " BASE64("key") ", " BASE64(
                                      "headers") ", " BASE64("body") " from siding._messages_to_regroup($1)";

/* A partition's stream is named TOPIC/NUMBER (CONSUMER GROUP). */
static const char CHECKPOINTS[] = "select split_part(s.name, ' ', 1) as name, " BASE64(
    "checkpoint") " from siding._streams s join siding._routes r on r.id = s.route_id"
                  " where r.id = $1 and s.resets >= r.resets"
                  "   and s.name = split_part(s.name, ' ', 1) || ' (' || r.consumer_group || ')'";

struct batch {
    const struct group_by_change *change;
    struct json readings;
};

/* The result points into `space`. */
static struct bytes bytes_in(const struct rows *rows, size_t row, const char *column, struct buffer *space)
{
    const char *text = rows_find(rows, row, column);
    if (text == NULL)
        return BYTES_ABSENT;
    REQUIRE(base64_decode(text, space));
    return buffer_bytes(space);
}

static int64_t number_in(const struct rows *rows, const char *column)
{
    return strtoll(rows_find(rows, 0, column), NULL, 10);
}

static void append_reading(struct batch *batch, int64_t id, const struct message *message)
{
    const struct group_by_change *change = batch->change;
    struct buffer answers = {0};
    struct buffer apparent_key = {0};
    change->read(change->context, message, &answers);
    grouping_glimpse(&change->route->grouping, message, &apparent_key);
    json_object(&batch->readings, NULL);
    json_integer(&batch->readings, "id", id);
    json_verbatim(&batch->readings, "place", buffer_bytes(&answers));
    json_hex(&batch->readings, "apparent_key", buffer_bytes(&apparent_key));
    json_close(&batch->readings);
    buffer_deinit(&answers);
    buffer_deinit(&apparent_key);
}

static bool read_row(void *batch, const struct rows *rows)
{
    if (rows_count(rows) == 0)
        return true;
    struct buffer spaces[4] = {0};
    const struct message message = {.topic = bytes_in(rows, 0, "topic", &spaces[0]),
                                    .key = bytes_in(rows, 0, "key", &spaces[1]),
                                    .headers = bytes_in(rows, 0, "headers", &spaces[2]),
                                    .body = bytes_in(rows, 0, "body", &spaces[3]),
                                    .partition = (int32_t)number_in(rows, "partition"),
                                    .offset = number_in(rows, "source_offset"),
                                    .timestamp_ms = number_in(rows, "timestamp_ms"),
                                    .group = bytes_of_string("")};
    append_reading(batch, number_in(rows, "id"), &message);
    for (size_t i = 0; i < COUNT_OF(spaces); i++)
        buffer_deinit(&spaces[i]);
    return true;
}

/* It holds one message at a time, and the keys of a thousand. */
static bool read_new_keys(struct session *session, const char *route_id, const struct group_by_change *change,
                          struct error *error)
{
    struct buffer text = {0};
    bool ok = session_query(session, OPEN_CURSOR, ARGUMENTS(route_id), NULL, error);
    for (bool has_more = true; ok && has_more; buffer_clear(&text)) {
        struct batch batch = {change, json_open_array(&text)};
        ok = session_stream(session, "fetch 1000 from parked", NO_ARGUMENTS, read_row, &batch, error);
        json_close(&batch.readings);
        has_more = !strings_equal(buffer_string(&text), "[]");
        ok = ok && session_query(session, "select siding._note_new_keys($1, $2)",
                                 ARGUMENTS(route_id, buffer_string(&text)), NULL, error);
    }
    buffer_deinit(&text);
    return ok;
}

/* Appends the members of siding._check_new_keys's `p_unsettled`. */
static bool append_unsettled(struct session *session, const char *route_id, struct json *json,
                             struct error *error)
{
    struct rows streams = {0};
    bool ok = session_query(session, CHECKPOINTS, ARGUMENTS(route_id), &streams, error);
    for (size_t i = 0; ok && i < rows_count(&streams); i++) {
        const char *name = rows_find(&streams, i, "name");
        struct buffer space = {0};
        struct offsets offsets = {0};
        ok = offsets_load(&offsets, bytes_in(&streams, i, "checkpoint", &space)) ||
             error_set(error, "the checkpoint of %s is damaged", name);
        if (ok && offsets.inherited.count > 0)
            json_integer(json, name, offsets_first_unsettled(&offsets));
        offsets_deinit(&offsets);
        buffer_deinit(&space);
    }
    rows_deinit(&streams);
    return ok;
}

static bool move_messages(struct session *session, const char *route_id, const struct group_by_change *change,
                          struct rows *summary, struct error *error)
{
    struct buffer unsettled = {0};
    struct json json = json_open_object(&unsettled);
    bool ok = change->is_forced || append_unsettled(session, route_id, &json, error);
    json_close(&json);
    ok = ok && read_new_keys(session, route_id, change, error) &&
         session_query(
             session, "select * from siding._apply_new_group_by($1, $2, $3, $4)",
             ARGUMENTS(route_id, change->route->grouping.spelling, buffer_string(&unsettled), change->note),
             summary, error);
    buffer_deinit(&unsettled);
    return ok;
}

bool group_by_apply(struct session *session, const struct group_by_change *change, struct rows *summary,
                    struct error *error)
{
    const struct route_settings *route = change->route;
    struct rows begun = {0};
    bool ok =
        session_script(session, "begin isolation level read committed; set local statement_timeout = 0",
                       error) &&
        session_query(session, "select siding._begin_new_group_by($1, $2, $3)",
                      ARGUMENTS(route->stored_name, route->grouping.spelling, BOOLEAN(change->is_forced)),
                      &begun, error);
    if (!ok && strings_equal(session_sqlstate(session), "42501"))
        error_hint(error, "run this as the owner of schema siding, like siding migrate");
    const char *route_id = ok ? rows_cell(&begun, 0, 0) : NULL;
    ok = ok && (route_id == NULL || move_messages(session, route_id, change, summary, error)) &&
         session_script(session, change->is_dry_run ? "rollback" : "commit", error);
    rows_deinit(&begun);
    return ok;
}
