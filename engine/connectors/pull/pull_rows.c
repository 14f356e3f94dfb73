/* A pull from a SQL query. It first looks for rows that have committed behind the watermark, as
 * sql/2_engine/pulled_ranges.sql describes, and then takes those beyond it. Each row is one JSON object. */
#include "connectors/pull/row_query.h"
#include "connectors/pull/taken_rows.h"
#include "source/feed.h"

#include "base/base64.h"
#include "base/json.h"
#include "base/system.h"
#include "message/headers.h"
#include "message/parts.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* New rows are committed in portions of this size, each of which makes a range. A range is cut in two
     * once late rows have doubled it. */
    PORTION_ROWS = 2000,
    PORTION_BYTES = 2 * 1024 * 1024,
    ROWS_BETWEEN_WAITS = 256,
};

/* The rows that have been read since the last commit. */
struct portion {
    row_prints prints;
    ARRAY_OF(char *) bodies;
    int64_t bytes;
    int64_t checksum;
    /* Of the last row. */
    char *watermark;
    int64_t rank;
    int64_t tie_count;
};

struct row_pull {
    struct feed *feed;
    const struct sql_pull_settings *settings;
    struct row_query query;
    struct buffer headers;
    struct portion portion;
    bool has_seen_null;
    struct error *error;
    bool was_interrupted; /* by a stop, or by trouble with Siding's own database */
    bool has_failed;      /* within a stream */

    /* While ranges are being read again. */
    struct span span;
    int64_t *checksums; /* that the source has now */
    bool *is_wanted;
    size_t next_range;
    const struct pulled_range *range; /* the one in hand, or NULL */
    struct taken_rows taken;
    bool takes_all_as_known;
};

static void portion_clear(struct portion *portion)
{
    for (size_t i = 0; i < portion->bodies.count; i++)
        free(portion->bodies.items[i]);
    free((void *)portion->bodies.items);
    free(portion->prints.items);
    free(portion->watermark);
    *portion = (struct portion){0};
}

static bool go_on(void *context)
{
    struct row_pull *pull = context;
    pull->was_interrupted = !feed_wait(pull->feed, 0, pull->error);
    return !pull->was_interrupted;
}

/* The session calls it while the source sends nothing. */
static bool on_silence(void *context)
{
    struct row_pull *pull = context;
    feed_note_asking(pull->feed);
    return go_on(pull);
}

/* Passes on whether the source has answered. */
static bool heard(struct row_pull *pull, bool has_answered)
{
    if (has_answered)
        feed_note_answer(pull->feed);
    return has_answered;
}

static bool recognize_rows(struct row_pull *pull)
{
    row_prints *prints = &pull->portion.prints;
    for (size_t i = 0; pull->takes_all_as_known && i < prints->count; i++)
        prints->items[i].is_known = true;
    return taken_rows_recognize(&pull->taken, prints) ||
           error_set(pull->error,
                     "a row that was pulled has changed, or has left and another has come with its "
                     "watermark, and no primary key in the result tells which; set changed_rows "
                     "to send or skip");
}

static void admit_unknown_rows(struct row_pull *pull)
{
    struct portion *portion = &pull->portion;
    for (size_t i = 0; i < portion->bodies.count; i++) {
        struct message draft = {.body = bytes_of_string(portion->bodies.items[i]),
                                .headers = buffer_bytes(&pull->headers),
                                .topic = bytes_of_string("pull"),
                                .partition = -1,
                                .offset = -1,
                                .timestamp_ms = system_wall_ms()};
        if (!portion->prints.items[i].is_known)
            intake_store_add(pull->feed->store, admit(&pull->feed->admission, draft, BYTES_ABSENT));
        free(portion->bodies.items[i]);
    }
    portion->bodies.count = 0;
}

static void write_prints(struct json *json, const char *field, row_prints *prints)
{
    struct buffer stored = {0};
    row_prints_store(prints, &stored);
    struct buffer text = {0};
    base64_append(&text, buffer_bytes(&stored));
    json_string(json, field, buffer_string(&text));
    buffer_deinit(&text);
    buffer_deinit(&stored);
}

/* Writes the range as siding._keep_range takes it. */
static void write_range(struct json *json, struct row_pull *pull, bool ends_range)
{
    struct portion *portion = &pull->portion;
    const struct pulled_range *range = pull->range;
    json_object(json, "range");
    json_integer(json, "count", (int64_t)portion->prints.count);
    json_integer(json, "checksum", portion->checksum);
    if (range != NULL)
        json_integer(json, "id", range->id);
    if (!ends_range)
        json_string(json, "through", portion->watermark);
    if (range != NULL && !ends_range && !pull->takes_all_as_known)
        write_prints(json, "rest", &pull->taken.prints);
    /* Rows that have only just gone must not be forgotten with those that went long ago. */
    if (range != NULL && ends_range &&
        !(range->may_forget && range->checksum == pull->checksums[range - pull->span.ranges]))
        taken_rows_keep_gone(&pull->taken, &portion->prints);
    write_prints(json, "taken", &portion->prints);
    json_close(json);
}

/* Only a pull's last commit has a `recheck_below`, which is where the next pull goes on comparing. */
static bool commit(struct row_pull *pull, bool ends_range, const int64_t *recheck_below)
{
    struct portion *portion = &pull->portion;
    if (pull->range != NULL && !recognize_rows(pull))
        return false;
    admit_unknown_rows(pull);
    struct buffer progress = {0};
    struct json json = json_open_object(&progress);
    if (pull->range == NULL && portion->watermark != NULL)
        json_string(&json, "watermark", portion->watermark);
    if (pull->settings->recheck_rows > 0 && (ends_range || portion->watermark != NULL))
        write_range(&json, pull, ends_range);
    if (recheck_below != NULL) {
        json_boolean(&json, "ended", true);
        json_integer(&json, "recheck_below", *recheck_below);
    }
    json_close(&json);
    portion_clear(portion);
    pull->was_interrupted = !feed_commit(pull->feed, buffer_string(&progress), pull->error);
    buffer_deinit(&progress);
    feed_show_progress(pull->feed, "%" PRId64 " messages", pull->feed->message_count);
    return !pull->was_interrupted;
}

static int64_t number_in(const struct rows *row, enum row_column column)
{
    return strtoll(rows_cell(row, 0, column), NULL, 10);
}

/* Rows with the same watermark are committed together, since a range cannot end among them. */
static bool take_row(struct row_pull *pull, const struct rows *row)
{
    struct portion *portion = &pull->portion;
    int64_t rank = number_in(row, ROW_RANK);
    if (rank != portion->rank) {
        int64_t scale = pull->range == NULL || pull->takes_all_as_known ? 1 : 2;
        bool is_full =
            (int64_t)portion->prints.count >= scale * PORTION_ROWS || portion->bytes >= scale * PORTION_BYTES;
        if (is_full && !(go_on(pull) && commit(pull, false, NULL)))
            return false;
        free(portion->watermark);
        portion->watermark = string_copy(rows_cell(row, 0, ROW_WATERMARK));
        portion->rank = rank;
        portion->tie_count = 0;
    }
    const char *json = rows_cell(row, 0, ROW_JSON);
    *ARRAY_PUSH(portion->prints) =
        row_print_of(rows_cell(row, 0, ROW_WATERMARK_IDENTITY), rows_cell(row, 0, ROW_KEY), json);
    *ARRAY_PUSH(portion->bodies) = string_copy(json);
    portion->bytes += (int64_t)strlen(json);
    portion->checksum = (portion->checksum + number_in(row, ROW_HASH)) & CHECKSUM_MASK;
    if (++portion->tie_count > PARTS_COUNT_MAX || portion->bytes > PARTS_BYTES_MAX)
        return error_set(pull->error, "over 100,000 rows, or 256 MiB, have the same watermark");
    return portion->prints.count % ROWS_BETWEEN_WAITS != 0 || go_on(pull);
}

static bool open_range(struct row_pull *pull, const struct pulled_range *range)
{
    struct buffer stored = {0};
    bool is_recorded = false;
    pull->was_interrupted =
        !intake_store_taken(pull->feed->store, range->id, &stored, &is_recorded, pull->error);
    pull->range = range;
    pull->takes_all_as_known = !is_recorded;
    taken_rows_init(&pull->taken, buffer_bytes(&stored), pull->settings->changed_rows,
                    pull->query.watermark_is_integer);
    buffer_deinit(&stored);
    return !pull->was_interrupted;
}

/* Ends the wanted ranges before this one, of which the source may have no row left, and opens it. */
static bool move_to_range(struct row_pull *pull, size_t index)
{
    for (; pull->next_range <= index; pull->next_range++) {
        if (pull->range != NULL && !(go_on(pull) && commit(pull, true, NULL)))
            return false;
        pull->range = NULL;
        taken_rows_deinit(&pull->taken);
        if (pull->next_range < pull->span.count && pull->is_wanted[pull->next_range] &&
            !open_range(pull, &pull->span.ranges[pull->next_range]))
            return false;
    }
    return true;
}

static bool on_passed_row(void *context, const struct rows *row)
{
    struct row_pull *pull = context;
    feed_note_answer(pull->feed);
    pull->has_failed = rows_count(row) > 0 &&
                       !(move_to_range(pull, (size_t)number_in(row, ROW_RANGE)) && take_row(pull, row));
    return !pull->has_failed;
}

static bool recheck_span(struct row_pull *pull, struct span span)
{
    if (span.count == 0)
        return true;
    pull->span = span;
    pull->checksums = memory_zeroed(span.count, sizeof *pull->checksums);
    pull->is_wanted = memory_zeroed(span.count, sizeof *pull->is_wanted);
    pull->next_range = 0;
    /* A last range without a checksum may be a whole table, and is read in any case. */
    struct span summed = {span.ranges, span.count - (span.ranges[span.count - 1].checksum < 0)};
    bool ok = summed.count == 0 ||
              heard(pull, row_query_checksums(&pull->query, summed, pull->checksums, pull->error));
    bool wants_any = false;
    for (size_t i = 0; i < span.count; i++) {
        pull->is_wanted[i] = pull->checksums[i] != span.ranges[i].checksum || span.ranges[i].may_forget;
        wants_any |= pull->is_wanted[i];
    }
    if (ok && wants_any)
        ok = row_query_stream_ranges(&pull->query, span, pull->is_wanted, on_passed_row, pull, pull->error) &&
             !pull->has_failed && move_to_range(pull, span.count);
    free(pull->checksums);
    free(pull->is_wanted);
    return ok;
}

/* Sets `lowest_place` to where the next pull goes on comparing. */
static bool take_late_rows(struct row_pull *pull, int64_t *lowest_place)
{
    pulled_ranges ranges = {0};
    pull->was_interrupted =
        !intake_store_ranges(pull->feed->store, pull->settings->recheck_rows, &ranges, pull->error);
    size_t older_count = 0;
    while (older_count < ranges.count && !ranges.items[older_count].is_newest)
        older_count++;
    bool ok = !pull->was_interrupted;
    if (ok && ranges.count > 0) {
        *lowest_place = ranges.items[0].place;
        ok = recheck_span(pull, (struct span){ranges.items, older_count}) &&
             recheck_span(pull, (struct span){ranges.items + older_count, ranges.count - older_count});
    }
    pulled_ranges_deinit(&ranges);
    return ok;
}

static bool on_new_row(void *context, const struct rows *row)
{
    struct row_pull *pull = context;
    feed_note_answer(pull->feed);
    if (rows_count(row) == 0)
        return true;
    pull->has_seen_null = rows_cell(row, 0, ROW_WATERMARK) == NULL;
    pull->has_failed = !pull->has_seen_null && !take_row(pull, row);
    return !pull->has_failed;
}

static bool take_new_rows(struct row_pull *pull, int64_t lowest_place)
{
    return row_query_stream_beyond(&pull->query, pull->feed->place.watermark, on_new_row, pull,
                                   pull->error) &&
           !pull->has_failed && commit(pull, false, &lowest_place);
}

/* A value of one column says nothing about another, so the pull cannot know where to go on. */
static bool check_basis(struct row_pull *pull)
{
    struct row_query *query = &pull->query;
    struct buffer offered = {0};
    struct json json = json_open_object(&offered);
    json_string(&json, "column", pull->settings->watermark);
    json_string(&json, "type", query->type_name);
    json_string(&json, "start", pull->settings->start);
    json_string(&json, "origin", query->origin);
    json_close(&json);
    struct watermark_basis stored = {0};
    pull->was_interrupted = !intake_store_basis(pull->feed->store, buffer_string(&offered),
                                                pull->settings->recheck_rows > 0, &stored, pull->error);
    bool ok = !pull->was_interrupted;
    if (ok && !(strings_equal(stored.column, pull->settings->watermark) &&
                strings_equal(stored.type_name, query->type_name)))
        ok = error_set(
            pull->error,
            "the stored watermark is of \"%s\" (%s), and not of \"%s\" (%s); set start to the value "
            "from which to go on, and call siding.reset",
            stored.column, stored.type_name, pull->settings->watermark, query->type_name);
    free(query->origin);
    query->origin = stored.origin;
    free(stored.column);
    free(stored.type_name);
    buffer_deinit(&offered);
    return ok;
}

/* Class 40 has a standby's conflicts with its recovery. */
static bool may_pass(const struct row_pull *pull)
{
    const struct session *session = pull->query.session;
    return pull->was_interrupted || session == NULL || session_is_broken(session) ||
           strncmp(session_sqlstate(session), "40", 2) == 0;
}

static bool pull_rows(struct feed *feed, struct error *error)
{
    const struct pull_settings *settings = pull_of(feed->route.settings);
    struct row_pull pull = {.feed = feed, .settings = &settings->sql, .error = error};
    headers_append_for_new_body(&pull.headers, bytes_of_string(""), bytes_of_string("application/json"));
    int64_t lowest_place = 0;
    feed_note_asking(feed); /* connecting blocks */
    bool ok = heard(&pull, row_query_open(&pull.query, settings, on_silence, &pull, error)) &&
              check_basis(&pull) && take_late_rows(&pull, &lowest_place) &&
              take_new_rows(&pull, lowest_place) &&
              row_query_check_nulls(&pull.query, pull.has_seen_null, error);
    feed->is_hopeless = !ok && !may_pass(&pull);
    row_query_deinit(&pull.query);
    taken_rows_deinit(&pull.taken);
    portion_clear(&pull.portion);
    buffer_deinit(&pull.headers);
    return ok;
}

static bool check(const struct route_settings *route, struct error *warning, struct error *error)
{
    (void)warning;
    struct row_query query = {0};
    bool ok = row_query_open(&query, pull_of(route), NULL, NULL, error) &&
              row_query_check_nulls(&query, false, error);
    row_query_deinit(&query);
    return ok;
}

const struct feed_kind ROWS_FEED = {.poll = pull_rows, .check = check, .schedule = pull_schedule};
