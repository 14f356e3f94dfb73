#include "store/step_store.h"

#include "base/system.h"
#include "store/call.h"
#include "store/parking.h"

/* Only a message that was split brings so many. */
enum {
    SLOW_STEP_ROWS = 10000
};

struct step_store {
    struct link *link;
    int32_t route_id;
    int64_t token;
    step_done_fn *done;
    void *context;

    struct call call;
    const struct step *step;
    struct step_result result;
    ARRAY_OF(struct stream_result) streams;
    bool *parked;
    int64_t next_due_ms;
};

struct step_store *step_store_new(struct link *link, int32_t route_id, step_done_fn *done, void *context)
{
    struct step_store *store = NEW(struct step_store);
    store->link = link;
    store->route_id = route_id;
    store->token = system_token();
    store->done = done;
    store->context = context;
    return store;
}

void step_store_free(struct step_store *store)
{
    if (store == NULL)
        return;
    free(store->streams.items);
    free(store->parked);
    free(store);
}

static struct bytes unless_empty(const struct buffer *buffer)
{
    return buffer->size == 0 ? BYTES_ABSENT : buffer_bytes(buffer);
}

static void put_streams(struct params *params, const struct step *step)
{
    static const char *const intent_names[] = {
        [STEP_ACQUIRE] = "acquire", [STEP_RENEW] = "renew", [STEP_RELEASE] = "release"};
    struct param *names = params_array(params, WIRE_TEXT);
    struct param *intents = params_array(params, WIRE_TEXT);
    struct param *checkpoints = params_array(params, WIRE_BYTEA);
    struct param *halt_reasons = params_array(params, WIRE_TEXT);
    struct param *receipts = params_array(params, WIRE_BYTEA);
    struct param *forget_through = params_array(params, WIRE_INT8);
    struct param *forget_inherited = params_array(params, WIRE_BOOL);
    struct param *dropped = params_array(params, WIRE_INT8);
    for (size_t i = 0; i < step->streams.count; i++) {
        const struct step_stream *stream = &step->streams.items[i];
        put_text(names, stream->name);
        put_text(intents, intent_names[stream->intent]);
        put_bytes(checkpoints, unless_empty(&stream->checkpoint));
        put_text(halt_reasons, stream->halt_reason);
        put_bytes(receipts, unless_empty(&stream->receipts));
        put_int8(forget_through, stream->forget.through_step);
        put_bool(forget_inherited, stream->forget.inherited);
        put_int8(dropped, stream->dropped);
    }
}

static void put_loans(struct params *params, const struct step *step)
{
    struct param *identities = params_array(params, WIRE_UUID);
    struct param *failures = params_array(params, WIRE_JSONB);
    for (size_t i = 0; i < step->loans.count; i++) {
        put_identity(identities, &step->loans.items[i].identity);
        put_failure(failures, step->loans.items[i].failure);
    }
}

/* Whether the stream's checkpoint, or the reason for its halt, has to be read after the step. */
static bool has_inheritance(const struct step_store *store, size_t index)
{
    return store->step->streams.items[index].intent == STEP_ACQUIRE &&
           store->streams.items[index].status != STREAM_ELSEWHERE;
}

static void on_checkpoints(struct call *call, PGresult *answer)
{
    struct step_store *store = CONTAINER_OF(call, struct step_store, call);
    int number = 0;
    for (size_t i = 0; i < store->streams.count; i++) {
        if (!has_inheritance(store, i))
            continue;
        struct row row = {answer, number++, 0};
        struct stream_result *stream = &store->streams.items[i];
        stream->checkpoint = get_bytes(&row);
        stream->receipts = get_bytes(&row);
        stream->halt_reason = get_text(&row);
        stream->resets = (int32_t)get_int(&row, 0);
        /* Another process has acquired it since, after a reset. */
        if (stream->status == STREAM_HALTED && stream->halt_reason == NULL)
            stream->status = STREAM_ELSEWHERE;
    }
    REQUIRE(number == PQntuples(answer));
    store->done(store->context, &store->result, store->next_due_ms);
    PQclear(answer);
}

static bool ask_for_checkpoints(struct step_store *store)
{
    struct call *call = &store->call;
    put_int4(params_scalar(&call->params), store->route_id);
    struct param *names = params_array(&call->params, WIRE_TEXT);
    put_int8(params_scalar(&call->params), RECEIPTS_INHERITED_BYTES_MAX);
    for (size_t i = 0; i < store->streams.count; i++) {
        if (has_inheritance(store, i))
            put_text(names, store->step->streams.items[i].name);
    }
    if (names->element_count == 0) {
        params_deinit(&call->params);
        return false;
    }
    call->function = "_checkpoints";
    call->done = on_checkpoints;
    link_submit(store->link, call);
    return true;
}

static enum stream_status status_of(uint8_t letter)
{
    switch (letter) {
    case 'a':
    case 'd':
        return STREAM_HELD;
    case 'r':
        return STREAM_RESET;
    case 'h':
        return STREAM_HALTED;
    default:
        return STREAM_ELSEWHERE;
    }
}

static void read_parked(struct step_store *store, struct bytes places)
{
    free(store->parked);
    store->parked = memory_zeroed(store->step->look_ups.count, sizeof *store->parked);
    for (struct reader reader = {.rest = places}; reader.rest.size > 0;) {
        uint32_t place = reader_u32(&reader);
        REQUIRE(!reader.failed && place < store->step->look_ups.count);
        store->parked[place] = true;
    }
}

static void on_step(struct call *call, PGresult *answer)
{
    struct step_store *store = CONTAINER_OF(call, struct step_store, call);
    struct row row = {.result = answer};
    struct bytes statuses = get_bytes(&row);
    REQUIRE(statuses.size == store->step->streams.count);
    store->streams.count = 0;
    for (size_t i = 0; i < statuses.size; i++)
        *ARRAY_PUSH(store->streams) = (struct stream_result){.status = status_of(statuses.data[i])};
    read_parked(store, get_bytes(&row));
    store->result = (struct step_result){.sent_ms = call->sent_ms,
                                         .streams = store->streams.items,
                                         .parked = store->parked,
                                         .closure = get_closure(&row)};
    store->next_due_ms = get_int(&row, -1);
    PQclear(answer);
    if (!ask_for_checkpoints(store))
        store->done(store->context, &store->result, store->next_due_ms);
}

void step_store_run(struct step_store *store, const struct step *step)
{
    struct params *params = &store->call.params;
    put_int4(params_scalar(params), store->route_id);
    put_int8(params_scalar(params), store->token);
    put_int8(params_scalar(params), step->number);
    put_int8(params_scalar(params), step->hold_ms);
    put_streams(params, step);
    struct parking parking;
    parking_init(&parking, params);
    put_loans(params, step);
    struct param *look_ups = params_array(params, WIRE_BYTEA);
    for (size_t i = 0; i < step->look_ups.count; i++)
        put_bytes(look_ups, digest_bytes(&step->look_ups.items[i]));
    parking.readings = params_array(params, WIRE_JSONB);
    for (size_t i = 0; i < step->parks.count; i++) {
        const struct step_park *park = &step->parks.items[i];
        parking_add(&parking, park->message, park->failure, park->stream + 1, park->lent);
    }
    store->call.is_binding = step->parks.count > 0;
    store->call.slow = parking.readings->element_count > SLOW_STEP_ROWS;
    parking_deinit(&parking);

    store->step = step;
    store->call.function = "_step";
    store->call.done = on_step;
    link_submit(store->link, &store->call);
}
