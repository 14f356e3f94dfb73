#include "store/intake_store.h"

#include "base/json.h"
#include "base/numbers.h"
#include "base/system.h"
#include "core/retry.h"
#include "meter/meter.h"
#include "store/call.h"
#include "store/intake_call.h"
#include "store/parking.h"
#include "store/session.h"
#include "store/witness.h"

#include <string.h>

enum {
    DUE_ROWS = 2000,
    DUE_BYTES = 1024 * 1024,
    COUNT_EVERY_MS = 1000,
    RENEWALS_PER_LEASE = 5,
    RESTARTS_MAX = 3, /* Each restart of a pull sends its first pages again. */
    SILENCE_MS_MIN = 2000,
    ROWS_A_MILLISECOND = 2, /* Even a slow server parks this many. */
};

struct intake_store {
    const struct database_settings *database;
    const struct route_settings *route;
    int32_t route_id;
    struct meter *meter;
    const struct log *log;
    struct witness *witness;
    struct session *session;
    struct params params;
    PGresult *answer; /* to the last call */

    ARRAY_OF(struct message *) messages;
    int64_t row_count;
    int64_t bytes;
    int64_t unwanted_count;

    int64_t parked_messages;
    int64_t parked_bytes;
    int64_t next_count_ms;

    int64_t token;
    int64_t version;
    int64_t next_renewal_ms;
};

struct intake_store *intake_store_new(const struct database_settings *database,
                                      const struct route_settings *route, int32_t route_id,
                                      const struct log *log)
{
    struct intake_store *store = NEW(struct intake_store);
    *store = (struct intake_store){.database = database,
                                   .route = route,
                                   .route_id = route_id,
                                   .meter = meter_of(route->name),
                                   .log = log,
                                   .witness = witness_take(database, route, route_id),
                                   .token = system_token()};
    return store;
}

static void forget_messages(struct intake_store *store)
{
    for (size_t i = 0; i < store->messages.count; i++)
        free(store->messages.items[i]);
    store->messages.count = 0;
    store->row_count = store->bytes = store->unwanted_count = 0;
}

void intake_store_free(struct intake_store *store)
{
    forget_messages(store);
    free((void *)store->messages.items);
    PQclear(store->answer);
    session_free(store->session);
    witness_release(store->witness);
    free(store);
}

void intake_store_add(struct intake_store *store, struct message *message)
{
    meter_received(store->meter, message, false);
    *ARRAY_PUSH(store->messages) = message;
    store->row_count += message_row_count(message);
    store->bytes += (int64_t)message_size(message);
    store->unwanted_count += message->is_unwanted + message->unwanted_count;
}

int64_t intake_store_row_count(const struct intake_store *store)
{
    return store->row_count;
}

bool intake_store_is_due(const struct intake_store *store)
{
    return store->row_count >= DUE_ROWS || store->bytes >= DUE_BYTES;
}

struct params *intake_begin_call(struct intake_store *store)
{
    put_int4(params_scalar(&store->params), store->route_id);
    return &store->params;
}

static void allow_time_for(struct intake_store *store, int64_t row_count)
{
    session_set_timeout(store->session, max_i64(store->database->timeout_ms, SILENCE_MS_MIN) +
                                            row_count / ROWS_A_MILLISECOND);
}

static bool connect_and_verify(struct intake_store *store, struct error *error)
{
    if (!session_open(store->database, &store->session, error))
        return false;
    allow_time_for(store, 0);
    struct params params = {0};
    PGresult *result = NULL;
    witness_recall(store->witness);
    witness_ask(store->witness, &params);
    bool ok = session_call(store->session, "_verify", &params, &result, error) &&
              witness_hear(store->witness, result, store->log, error);
    PQclear(result);
    params_deinit(&params);
    return ok;
}

bool intake_store_connect(struct intake_store *store, struct error *error)
{
    if (store->session != NULL || connect_and_verify(store, error))
        return true;
    session_free(store->session);
    store->session = NULL;
    return false;
}

bool intake_call(struct intake_store *store, const char *function, int64_t row_count, struct row *row,
                 struct error *error)
{
    PQclear(store->answer);
    store->answer = NULL;
    bool ok = intake_store_connect(store, error) &&
              witness_attest(store->witness, function, false, true, &store->params, error);
    if (ok)
        allow_time_for(store, row_count);
    ok = ok && session_call(store->session, function, &store->params, &store->answer, error);
    if (ok)
        witness_confirm(store->witness, &store->params);
    params_deinit(&store->params);
    *row = (struct row){.result = store->answer};
    if (!ok) {
        session_free(store->session);
        store->session = NULL;
    }
    return ok;
}

bool intake_store_has_room(struct intake_store *store, bool *has_room, struct error *error)
{
    const struct limits *limits = &store->route->policy.limits;
    struct row row;
    if ((limits->parked_messages > 0 || limits->parked_bytes > 0) &&
        system_now_ms() >= store->next_count_ms) {
        intake_begin_call(store);
        if (!intake_call(store, "_parked_totals", 0, &row, error))
            return false;
        store->parked_messages = get_int(&row, 0);
        store->parked_bytes = get_int(&row, 0);
        store->next_count_ms = system_now_ms() + COUNT_EVERY_MS;
    }
    *has_room = (limits->parked_messages == 0 || store->parked_messages < limits->parked_messages) &&
                (limits->parked_bytes == 0 || store->parked_bytes < limits->parked_bytes);
    return true;
}

/* Each message is a stream of its own if `apart`. They are forgotten whatever happens. */
static bool call_with_messages(struct intake_store *store, const char *function, bool apart, struct row *row,
                               struct error *error)
{
    struct parking parking;
    parking_init(&parking, &store->params);
    parking.readings = params_array(&store->params, WIRE_JSONB);
    for (size_t i = 0; i < store->messages.count; i++)
        parking_add(&parking, store->messages.items[i], NULL, apart ? i + 1 : 1, false);
    parking_deinit(&parking);
    int64_t row_count = store->row_count;
    store->parked_messages += row_count;
    store->parked_bytes += store->bytes;
    forget_messages(store);
    return intake_call(store, function, row_count, row, error);
}

bool intake_store_push(struct intake_store *store, int64_t remember_ms, const struct push_key *keys,
                       enum push_result *results, struct error *error)
{
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), remember_ms);
    struct param *given = params_array(params, WIRE_BYTEA);
    struct param *bodies = params_array(params, WIRE_BYTEA);
    struct param *unwanted = params_array(params, WIRE_INT8);
    size_t count = store->messages.count;
    for (size_t i = 0; i < count; i++) {
        put_bytes(given, keys[i].is_given ? digest_bytes(&keys[i].key) : BYTES_ABSENT);
        put_bytes(bodies, digest_bytes(&keys[i].body));
        put_int8(unwanted, store->messages.items[i]->is_unwanted + store->messages.items[i]->unwanted_count);
    }
    struct row row;
    if (!call_with_messages(store, "_push", true, &row, error))
        return false;
    struct reader names = get_array(&row);
    for (size_t i = 0; i < count; i++) {
        struct bytes name = get_element(&names);
        REQUIRE(name.size > 0);
        results[i] = bytes_equal(name, bytes_of_string("accepted"))   ? PUSH_ACCEPTED
                     : bytes_equal(name, bytes_of_string("repeated")) ? PUSH_REPEATED
                                                                      : PUSH_CONFLICT;
    }
    return true;
}

void feed_place_deinit(struct feed_place *place)
{
    free(place->cursor);
    free(place->watermark);
    free(place->last_page);
    free(place->open_file);
    *place = (struct feed_place){0};
}

struct params *intake_begin_feed_call(struct intake_store *store)
{
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), store->token);
    put_int8(params_scalar(params), store->version);
    put_int8(params_scalar(params), store->route->policy.lease_ms);
    store->next_renewal_ms = system_now_ms() + store->route->policy.lease_ms / RENEWALS_PER_LEASE;
    return params;
}

bool intake_store_acquire(struct intake_store *store, const char *schedule, struct feed_place *place,
                          struct error *error)
{
    forget_messages(store);
    feed_place_deinit(place);
    store->version = system_token() / 2;
    put_json(params_scalar(intake_begin_feed_call(store)), schedule);
    struct row row;
    if (!intake_call(store, "_feed_acquire", 0, &row, error))
        return false;
    const char *status = get_text(&row);
    place->status = strcmp(status, "ours") == 0 ? FEED_OURS : FEED_NOT_DUE;
    place->status = strcmp(status, "busy") == 0 ? FEED_BUSY : place->status;
    place->resets = get_int(&row, 0);
    place->ended_count = get_int(&row, 0);
    place->run = get_int(&row, 0);
    place->page = get_int(&row, 0);
    place->cursor = string_copy(get_text(&row));
    place->watermark = string_copy(get_text(&row));
    place->last_page = string_copy(get_text(&row));
    place->open_file = string_copy(get_text(&row));
    return true;
}

bool intake_check_still_ours(struct row *row, struct error *error)
{
    return get_bool(row) || error_set(error, "another process has taken over, or the route was reset");
}

bool intake_store_commit(struct intake_store *store, const char *progress, struct error *error)
{
    struct params *params = intake_begin_feed_call(store);
    put_json(params_scalar(params), progress);
    put_int8(params_scalar(params), store->unwanted_count);
    store->version++;
    struct row row;
    return call_with_messages(store, "_feed", false, &row, error) && intake_check_still_ours(&row, error);
}

bool intake_store_keep(struct intake_store *store, struct error *error)
{
    if (system_now_ms() < store->next_renewal_ms)
        return true;
    intake_begin_feed_call(store);
    struct row row;
    return intake_call(store, "_feed_keep", 0, &row, error) && intake_check_still_ours(&row, error);
}

void intake_store_note_fault(struct intake_store *store, const char *fault)
{
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), store->token);
    put_text(params_scalar(params), fault);
    (void)intake_call(store, "_feed_note_fault", 0, &(struct row){0}, &(struct error){0});
}

void intake_store_release(struct intake_store *store, bool has_succeeded, const char *trouble,
                          int64_t retry_ms)
{
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), store->token);
    put_bool(params_scalar(params), has_succeeded);
    put_text(params_scalar(params), trouble);
    put_int8_if(params_scalar(params), retry_ms >= 0, retry_ms);
    (void)intake_call(store, "_feed_release", 0, &(struct row){0}, &(struct error){0});
}

void intake_store_release_refusing(struct intake_store *store, const char *trouble, const char *schedule,
                                   struct error *error)
{
    const struct retry_policy *retry = &store->route->policy.retry;
    struct buffer waits = {0};
    struct json json = json_open_array(&waits);
    for (int32_t attempts = 1; attempts <= RESTARTS_MAX; attempts++)
        json_integer(&json, NULL, retry_backoff_ms(retry, attempts));
    json_close(&json);
    struct params *params = intake_begin_call(store);
    put_int8(params_scalar(params), store->token);
    put_text(params_scalar(params), trouble);
    put_json(params_scalar(params), schedule);
    put_json(params_scalar(params), buffer_string(&waits));
    struct row row;
    if (intake_call(store, "_feed_refuse", 0, &row, &(struct error){0}) && schedule != NULL)
        error_set(error, "%s", get_text(&row));
    buffer_deinit(&waits);
}

bool intake_store_basis(struct intake_store *store, const char *offered, bool rechecks,
                        struct watermark_basis *basis, struct error *error)
{
    struct params *params = intake_begin_feed_call(store);
    put_json(params_scalar(params), offered);
    put_bool(params_scalar(params), rechecks);
    struct row row;
    if (!intake_call(store, "_feed_basis", 0, &row, error))
        return false;
    basis->column = string_copy(get_text(&row));
    basis->type_name = string_copy(get_text(&row));
    basis->origin = string_copy(get_text(&row));
    return intake_check_still_ours(&row, error);
}

void pulled_ranges_deinit(pulled_ranges *ranges)
{
    for (size_t i = 0; i < ranges->count; i++) {
        free(ranges->items[i].after);
        free(ranges->items[i].through);
    }
    free(ranges->items);
}

bool intake_store_ranges(struct intake_store *store, int32_t recheck_rows, pulled_ranges *ranges,
                         struct error *error)
{
    put_int8(params_scalar(intake_begin_call(store)), recheck_rows);
    struct row row;
    if (!intake_call(store, "_feed_ranges", 0, &row, error))
        return false;
    for (; row.number < PQntuples(row.result); row.number++, row.column = 0) {
        struct pulled_range *range = ARRAY_PUSH(*ranges);
        range->id = get_int(&row, 0);
        range->place = get_int(&row, 0);
        range->after = string_copy(get_text(&row));
        range->through = string_copy(get_text(&row));
        range->checksum = get_int(&row, -1);
        range->is_newest = get_bool(&row);
        range->may_forget = get_bool(&row);
    }
    return true;
}

bool intake_store_taken(struct intake_store *store, int64_t range_id, struct buffer *taken, bool *is_recorded,
                        struct error *error)
{
    put_int8(params_scalar(intake_begin_call(store)), range_id);
    struct row row;
    if (!intake_call(store, "_feed_taken", 0, &row, error))
        return false;
    struct bytes stored = get_bytes(&row);
    *is_recorded = stored.data != NULL;
    buffer_append_bytes(taken, stored);
    return true;
}
