#include "store/chore_store.h"

#include "base/json.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/system.h"
#include "store/call.h"
#include "store/session.h"
#include "store/witness.h"

struct chore_store {
    struct link *link;
    int32_t route_id;
    int64_t token;
    void *context;
    struct call call;
    chore_done_fn *done;
    /* The database's clock is at least this far ahead of system_now_ms(). It is NEVER_MS while unknown. */
    int64_t database_ahead_ms;
};

struct chore_store *chore_store_new(struct link *link, int32_t route_id, void *context)
{
    struct chore_store *store = NEW(struct chore_store);
    *store = (struct chore_store){link, route_id, system_token(), context, .database_ahead_ms = NEVER_MS};
    return store;
}

void chore_store_free(struct chore_store *store)
{
    free(store);
}

static void on_answer(struct call *call, PGresult *answer)
{
    struct chore_store *store = CONTAINER_OF(call, struct chore_store, call);
    struct chore_result result = {.succeeded = answer != NULL};
    struct row row = {.result = answer};
    if (PQnfields(answer) > 0)
        result.messages = get_int(&row, 0);
    if (PQnfields(answer) > 1)
        result.bytes = get_int(&row, 0);
    PQclear(answer);
    store->done(store->context, result);
}

static struct params *begin(struct chore_store *store, const char *function, chore_done_fn *done)
{
    store->done = done;
    store->call.function = function;
    store->call.done = on_answer;
    store->call.optional = true;
    put_int4(params_scalar(&store->call.params), store->route_id);
    return &store->call.params;
}

static void on_reported(struct call *call, PGresult *answer)
{
    struct chore_store *store = CONTAINER_OF(call, struct chore_store, call);
    struct chore_result result = {.succeeded = answer != NULL};
    if (answer != NULL) {
        struct row row = {.result = answer};
        result.messages = get_int(&row, 0);
        witness_note_intervention(link_witness(store->link), get_int(&row, 0));
        result.arrivals = get_bytes(&row);
    }
    store->done(store->context, result);
    PQclear(answer);
}

static void write_source(struct json *json, const struct health *health, const struct names *listed)
{
    json_object(json, "source");
    if (fault_is_set(&health->source)) {
        json_string(json, "fault", health->source.cause);
        json_integer(json, "ago_ms", system_now_ms() - health->source.since_ms);
        json_boolean(json, "is_assigned", health->source_is_assigned);
    }
    json_boolean(json, "has_streams", health->has_streams);
    json_array(json, "listed");
    for (size_t i = 0; listed != NULL && i < listed->count; i++)
        json_string(json, NULL, listed->items[i]);
    json_close(json);
    json_close(json);
}

static void write_answers(struct json *json, const struct answers *answers, const char *cause)
{
    static const char *const classes[] = {[OUTCOME_PERMANENT] = "permanent",
                                          [OUTCOME_TRANSIENT] = "transient",
                                          [OUTCOME_OUTAGE] = "outage",
                                          [OUTCOME_THROTTLED] = "throttled"};
    json_object(json, "answers");
    if (answers->has_failed) {
        json_string(json, "class",
                    answers->last_was_unreachable ? "unreachable" : classes[answers->last_class]);
        json_string(json, "cause", cause);
        json_integer(json, "ago_ms", system_now_ms() - answers->since_ms);
    }
    json_boolean(json, "has_delivered", answers->has_delivered);
    json_object(json, "groups");
    for (size_t i = 0; i < answers->group_count; i++)
        json_boolean(json, NUMBER(answers->groups[i].tag), answers->groups[i].is_permanent);
    json_close(json);
    json_close(json);
}

static void write_silence(struct json *json, const struct silence *silence)
{
    json_object(json, "silence");
    if (silence->target_ms >= 0)
        json_integer(json, "target_ms", silence->target_ms);
    if (silence->source_ms >= 0) {
        json_integer(json, "source_ms", silence->source_ms);
        json_integer(json, "source_timeout_ms", silence->source_timeout_ms);
    }
    json_close(json);
}

static void put_evidence(struct param *param, const struct report *report)
{
    struct buffer text = {0};
    struct json json = json_open_object(&text);
    json_string(&json, "cause", report->cause);
    write_source(&json, report->health, report->listed);
    write_silence(&json, &report->silence);
    write_answers(&json, report->answers, report->target_error);
    json_close(&json);
    put_json(param, buffer_string(&text));
    buffer_deinit(&text);
}

void chore_store_report(struct chore_store *store, const struct report *report, chore_done_fn *done)
{
    struct params *params = begin(store, "_report", done);
    put_int8(params_scalar(params), store->token);
    put_text(params_scalar(params), report->state);
    put_int8_if(params_scalar(params), report->health->lag >= 0, report->health->lag);
    put_int8(params_scalar(params), report->valid_ms);
    put_int8_if(params_scalar(params), report->delivered_ago_ms >= 0, report->delivered_ago_ms);
    put_text(params_scalar(params), report->error);
    put_int8(params_scalar(params), report->delivered);
    put_int8(params_scalar(params), report->failed);
    put_json(params_scalar(params), report->traffic);
    put_int8(params_scalar(params), witness_token(link_witness(store->link)));
    put_int8(params_scalar(params), report->no_rows);
    put_evidence(params_scalar(params), report);
    store->call.done = on_reported;
    link_submit(store->link, &store->call);
}

static void on_reading_noted(struct call *call, PGresult *answer)
{
    struct chore_store *store = CONTAINER_OF(call, struct chore_store, call);
    store->database_ahead_ms =
        answer == NULL ? NEVER_MS : get_int(&(struct row){.result = answer}, 0) - system_now_ms();
    on_answer(call, answer);
}

static void put_read_marks(struct chore_store *store, const struct sequencer *sequencer)
{
    struct params *params = &store->call.params;
    struct param *streams = params_array(params, WIRE_TEXT);
    struct param *since_ago = params_array(params, WIRE_INT8);
    struct param *through = params_array(params, WIRE_INT8);
    if (sequencer == NULL || store->database_ahead_ms == NEVER_MS)
        return;
    const char *name = NULL;
    struct read_mark mark;
    for (size_t i = 0; sequencer_read_mark(sequencer, i, &name, &mark); i++) {
        if (mark.through_ms == 0)
            continue;
        put_text(streams, name);
        put_int8(since_ago, system_now_ms() - mark.since_ms);
        put_int8(through, mark.through_ms + store->database_ahead_ms);
    }
}

void chore_store_note_reading(struct chore_store *store, const struct names *listed,
                              const struct sequencer *sequencer, chore_done_fn *done)
{
    struct params *params = begin(store, "_note_reading", done);
    store->call.done = on_reading_noted;
    put_int8(params_scalar(params), store->token);
    struct param *names = params_array(params, WIRE_TEXT);
    for (size_t i = 0; listed != NULL && i < listed->count; i++)
        put_text(names, listed->items[i]);
    put_read_marks(store, sequencer);
    link_submit(store->link, &store->call);
}

void chore_store_table_size(struct chore_store *store, chore_done_fn *done)
{
    begin(store, "_parked_totals", done);
    link_submit(store->link, &store->call);
}

void chore_store_expire(struct chore_store *store, int64_t age_ms, int32_t messages_max, chore_done_fn *done)
{
    struct params *params = begin(store, "_expire", done);
    put_int8(params_scalar(params), age_ms);
    put_int4(params_scalar(params), messages_max);
    link_submit(store->link, &store->call);
}

void chore_store_prune(struct chore_store *store, int32_t rows_max, chore_done_fn *done)
{
    put_int4(params_scalar(begin(store, "_prune", done)), rows_max);
    link_submit(store->link, &store->call);
}

void chore_store_update_run(struct chore_store *store, int64_t run_id, int64_t delivered, int64_t failed,
                            chore_done_fn *done)
{
    struct params *params = begin(store, "_update_run", done);
    put_int8(params_scalar(params), run_id);
    put_int8(params_scalar(params), delivered);
    put_int8(params_scalar(params), failed);
    link_submit(store->link, &store->call);
}
