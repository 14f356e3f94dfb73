#include "store/step_store.h"

#include "base/system.h"
#include "message/parts.h"
#include "store/call.h"
#include "store/parking.h"

enum {
    SLOW_STEP_ROWS = 10000, /* Only a message that was split makes this many rows in one step. */
    GROUP_TAG_BYTES = 8,
    IDENTITY_TAG_BYTES = 4,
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
    bool *spread;
    int64_t next_due_ms;
    int64_t connection_count; /* the link's, when the last step was answered */
};

struct step_store *step_store_new(struct link *link, int32_t route_id, step_done_fn *done, void *context)
{
    struct step_store *store = NEW(struct step_store);
    *store = (struct step_store){
        .link = link, .route_id = route_id, .token = system_token(), .done = done, .context = context};
    return store;
}

void step_store_free(struct step_store *store)
{
    if (store == NULL)
        return;
    free(store->streams.items);
    free(store->parked);
    free(store->spread);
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
    struct param *in_use = params_array(params, WIRE_BOOL);
    struct param *halt_reasons = params_array(params, WIRE_TEXT);
    struct param *receipts = params_array(params, WIRE_BYTEA);
    struct param *forget_through = params_array(params, WIRE_INT8);
    struct param *forget_inherited = params_array(params, WIRE_BOOL);
    struct param *dropped = params_array(params, WIRE_INT8);
    struct param *awaits_returns = params_array(params, WIRE_BOOL);
    for (size_t i = 0; i < step->streams.count; i++) {
        const struct step_stream *stream = &step->streams.items[i];
        put_text(names, stream->name);
        put_text(intents, intent_names[stream->intent]);
        put_bytes(checkpoints, unless_empty(&stream->checkpoint));
        put_bool(in_use, stream->is_in_use);
        put_text(halt_reasons, stream->halt_reason);
        put_bytes(receipts, unless_empty(&stream->receipts));
        put_int8(forget_through, stream->forget.through_step);
        put_bool(forget_inherited, stream->forget.inherited);
        put_int8(dropped, stream->dropped);
        put_bool(awaits_returns, stream->awaits_returns);
    }
}

/* Returns how many rows the messages and their parts make. */
static uint32_t put_parks(struct params *params, const struct step *step)
{
    struct parking parking;
    parking_init(&parking, params);
    struct param *readings = parking.readings = params_array(params, WIRE_JSONB);
    for (size_t i = 0; i < step->parks.count; i++) {
        const struct step_park *park = &step->parks.items[i];
        parking_add(&parking, park->message, park->failure, park->stream + 1, park->lent);
    }
    parking_deinit(&parking);
    return readings->element_count;
}

static void put_loans(struct params *params, const struct step *step)
{
    struct param *identities = params_array(params, WIRE_UUID);
    struct param *failures = params_array(params, WIRE_JSONB);
    for (size_t i = 0; i < step->loans.count; i++) {
        put_identity(identities, &step->loans.items[i].identity);
        put_failure(failures, step->loans.items[i].failure, BYTES_ABSENT);
    }
}

/* A message's key is usually that of its group, and is then sent as null. */
static void put_look_ups(struct params *params, const struct step *step)
{
    struct param *groups = params_array(params, WIRE_BYTEA);
    struct param *keys = params_array(params, WIRE_BYTEA);
    for (size_t i = 0; i < step->look_ups.count; i++)
        put_bytes(groups, digest_bytes(&step->look_ups.items[i]));
    for (size_t i = 0; i < step->look_up_keys.count; i++) {
        struct bytes key = digest_bytes(&step->look_up_keys.items[i]);
        put_bytes(keys, bytes_equal(key, digest_bytes(&step->look_ups.items[i])) ? BYTES_ABSENT : key);
    }
}

static void put_doubts(struct params *params, const struct step *step)
{
    struct param *groups = params_array(params, WIRE_BYTEA);
    struct param *identities = params_array(params, WIRE_UUID);
    struct param *waits = params_array(params, WIRE_INT8);
    for (size_t i = 0; i < step->doubts.count; i++) {
        put_bytes(groups, digest_bytes(&step->doubts.items[i].group_hash));
        put_identity(identities, &step->doubts.items[i].identity);
        put_int8(waits, step->doubts.items[i].wait_ms);
    }
}

/* Writes the list in the form that siding._clearance_entries reads. */
static void put_cleared(struct params *params, const struct step *step)
{
    struct buffer entries = {0};
    for (size_t i = 0; i < step->cleared.count; i++) {
        const struct step_clearance *entry = &step->cleared.items[i];
        buffer_append(&entries, entry->group_hash.bytes, GROUP_TAG_BYTES);
        buffer_append_u32(&entries, entry->topic_tag);
        buffer_append_u32(&entries, (uint32_t)entry->partition);
        buffer_append(&entries, entry->identity.bytes, IDENTITY_TAG_BYTES);
    }
    put_bytes(params_scalar(params), step->writes_cleared ? buffer_bytes(&entries) : BYTES_ABSENT);
    put_int8(params_scalar(params), step->doubt_ms);
    buffer_deinit(&entries);
}

static void put_spread(struct params *params, const struct step *step)
{
    put_bool(params_scalar(params), step->blocks_spread);
    struct param *groups = params_array(params, WIRE_BYTEA);
    for (size_t i = 0; i < step->parks.count; i++) {
        const struct message *message = step->parks.items[i].message;
        if (!step->parks.items[i].is_spread)
            continue;
        put_bytes(groups, digest_bytes(&message->group_hash));
        /* Of a batch that a queue has reordered, the records that may have been overtaken have a refusal. */
        struct message part;
        for (struct reader rest = {.rest = message->parts}; parts_next(&rest, message, &part);) {
            if (part.refusal != NULL)
                put_bytes(groups, digest_bytes(&part.group_hash));
        }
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
        stream->may_be_stale = get_bool(&row);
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

/* The names are those in the table of siding._step. */
static enum stream_status status_of(struct bytes name)
{
    if (bytes_equal(name, bytes_of_string("applied")) || bytes_equal(name, bytes_of_string("repeated")))
        return STREAM_OWNED;
    if (bytes_equal(name, bytes_of_string("reset")))
        return STREAM_RESET;
    return bytes_equal(name, bytes_of_string("halted")) ? STREAM_HALTED : STREAM_ELSEWHERE;
}

/* Replaces `flags` by one flag for each look-up, set at the places listed. */
static void read_places(const struct step_store *store, struct bytes places, bool **flags)
{
    free(*flags);
    *flags = memory_zeroed(store->step->look_ups.count, sizeof **flags);
    for (struct reader reader = {.rest = places}; reader.rest.size > 0;) {
        uint32_t place = reader_u32(&reader);
        REQUIRE(!reader.failed && place < store->step->look_ups.count);
        (*flags)[place] = true;
    }
}

static void on_step(struct call *call, PGresult *answer)
{
    struct step_store *store = CONTAINER_OF(call, struct step_store, call);
    struct row row = {.result = answer};
    store->streams.count = 0;
    for (struct reader statuses = get_array(&row); statuses.rest.size > 0;)
        *ARRAY_PUSH(store->streams) = (struct stream_result){.status = status_of(get_element(&statuses))};
    REQUIRE(store->streams.count == store->step->streams.count);
    read_places(store, get_bytes(&row), &store->parked);
    store->result = (struct step_result){.sent_ms = call->sent_ms,
                                         .streams = store->streams.items,
                                         .parked = store->parked,
                                         .suspension = get_suspension(&row)};
    store->next_due_ms = get_int(&row, -1);
    read_places(store, get_bytes(&row), &store->spread);
    store->result.spread = store->spread;
    store->result.follows_break = store->connection_count != link_connection_count(store->link);
    store->connection_count = link_connection_count(store->link);
    PQclear(answer);
    if (!ask_for_checkpoints(store))
        store->done(store->context, &store->result, store->next_due_ms);
}

/* Each put_ function adds one of the groups of inputs of siding._step, in their order. */
void step_store_run(struct step_store *store, const struct step *step)
{
    struct params *params = &store->call.params;
    put_int4(params_scalar(params), store->route_id);
    put_int8(params_scalar(params), store->token);
    put_int8(params_scalar(params), step->number);
    put_int8(params_scalar(params), step->fence_ms);
    put_streams(params, step);
    uint32_t row_count = put_parks(params, step);
    put_spread(params, step);
    put_loans(params, step);
    put_doubts(params, step);
    put_cleared(params, step);
    put_look_ups(params, step);

    store->call.is_binding = step->is_binding;
    store->call.slow = row_count > SLOW_STEP_ROWS;
    store->step = step;
    store->call.function = "_step";
    store->call.done = on_step;
    link_submit(store->link, &store->call);
}
