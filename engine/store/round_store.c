#include "store/round_store.h"

#include "store/call.h"
#include "store/values.h"

#include <string.h>

struct round_store {
    struct link *link;
    int32_t route_id;
    const struct plan_request *request;
    void *context;
    bool planned;
    struct plan plan;

    struct call call;
    plan_done_fn *plan_done;
    round_done_fn *round_done;
    int64_t token;
    struct round_result result;
};

struct round_store *round_store_new(struct link *link, int32_t route_id, const struct plan_request *request,
                                    void *context)
{
    struct round_store *store = NEW(struct round_store);
    *store = (struct round_store){.link = link, .route_id = route_id, .request = request, .context = context};
    return store;
}

void round_store_free(struct round_store *store)
{
    free(store);
}

const struct plan *round_store_first_plan(const struct round_store *store)
{
    return store->planned ? &store->plan : NULL;
}

static void submit(struct round_store *store, const char *function, call_done_fn *done, bool slow)
{
    store->call.function = function;
    store->call.done = done;
    store->call.slow = slow;
    link_submit(store->link, &store->call);
}

static void put_plan_bounds(struct round_store *store)
{
    put_int8_if(params_scalar(&store->call.params), store->planned, store->plan.started_at);
    put_int8_if(params_scalar(&store->call.params), store->planned, store->plan.through_id);
}

static void on_plan(struct call *call, PGresult *answer)
{
    struct round_store *store = CONTAINER_OF(call, struct round_store, call);
    if (!store->planned) {
        struct row row = {.result = answer};
        store->plan.started_at = get_int(&row, 0);
        store->plan.through_id = get_int(&row, 0);
        store->plan.message_count = get_int(&row, 0);
        store->planned = true;
    }
    PQclear(answer);
    store->plan_done(store->context);
}

void round_store_plan(struct round_store *store, int64_t token, int64_t takeover_ms, plan_done_fn *done)
{
    struct params *params = &store->call.params;
    put_int4(params_scalar(params), store->route_id);
    put_int8(params_scalar(params), token);
    put_int8(params_scalar(params), takeover_ms);
    put_text(params_scalar(params), store->request->group_key);
    put_bool(params_scalar(params), store->request->include_blocked);
    put_plan_bounds(store);
    store->plan_done = done;
    submit(store, "_plan", on_plan, true);
}

static struct message *get_message(struct row *row)
{
    struct message draft = {.group = get_bytes(row)};
    draft.group_hash = digest_of(draft.group);
    struct bytes identity = get_bytes(row);
    REQUIRE(identity.size == sizeof draft.identity.bytes);
    memcpy(draft.identity.bytes, identity.data, identity.size);
    draft.topic = get_bytes(row);
    draft.partition = (int32_t)get_int(row, -1);
    draft.offset = get_int(row, -1);
    draft.timestamp_ms = get_int(row, -1);
    draft.key = get_bytes(row);
    draft.headers = get_bytes(row);
    draft.body = get_bytes(row);
    return message_new(&draft);
}

static void on_marked(struct call *call, PGresult *answer)
{
    struct round_store *store = CONTAINER_OF(call, struct round_store, call);
    int count = PQntuples(answer);
    struct mark *marks = memory_zeroed((size_t)count, sizeof *marks);
    for (int i = 0; i < count; i++) {
        struct row row = {answer, i, 0};
        marks[i].group_id = get_int(&row, 0);
        marks[i].message_id = get_int(&row, 0);
        marks[i].message = get_message(&row);
        marks[i].tally.tries = (int32_t)get_int(&row, 0);
        marks[i].tally.attempts = (int32_t)get_int(&row, 0);
        marks[i].failed_ago_ms = get_int(&row, -1);
        marks[i].delivered_since = get_bool(&row);
        marks[i].is_unread = get_bool(&row);
    }
    PQclear(answer);
    store->result.marks = marks;
    store->result.mark_count = (size_t)count;
    store->round_done(store->context, &store->result);
    free(marks);
}

static enum plan_state get_plan_state(struct row *row)
{
    const char *state = get_text(row);
    if (state == NULL || strcmp(state, "open") == 0)
        return PLAN_OPEN;
    return strcmp(state, "done") == 0 ? PLAN_DONE : PLAN_BUSY;
}

static void on_round(struct call *call, PGresult *answer)
{
    struct round_store *store = CONTAINER_OF(call, struct round_store, call);
    struct round_result *result = &store->result;
    struct row row = {.result = answer};
    *result = (struct round_result){.sent_ms = call->sent_ms, .resent = call->attempts > 1};
    result->alive = get_bool(&row);
    result->suspension = get_suspension(&row);
    result->taken = (int32_t)get_int(&row, 0);
    int64_t marked = get_int(&row, 0);
    result->next_due_ms = get_int(&row, -1);
    result->plan = get_plan_state(&row);
    PQclear(answer);

    if (marked == 0) {
        store->round_done(store->context, result);
        return;
    }
    put_int8(params_scalar(&call->params), store->token);
    submit(store, "_marked", on_marked, false);
}

static void put_hand_ins(struct params *params, const struct round *round)
{
    struct param *groups = params_array(params, WIRE_INT8);
    struct param *sent = params_array(params, WIRE_BOOL);
    struct param *identities = params_array(params, WIRE_UUID);
    struct param *failures = params_array(params, WIRE_JSONB);
    struct param *turn_over = params_array(params, WIRE_BOOL);
    struct param *readings = params_array(params, WIRE_JSONB);
    bool has_readings = false;
    for (size_t i = 0; i < round->hand_ins.count; i++)
        has_readings |= round->hand_ins.items[i].reading != NULL;
    for (size_t i = 0; i < round->hand_ins.count; i++) {
        const struct hand_in *hand_in = &round->hand_ins.items[i];
        put_int8(groups, hand_in->group_id);
        put_bool(sent, hand_in->sent);
        put_identity(identities, &hand_in->identity);
        put_failure(failures, hand_in->failure, BYTES_ABSENT);
        put_bool(turn_over, hand_in->turn_over);
        if (has_readings)
            put_json(readings, hand_in->reading);
    }
}

void round_store_run(struct round_store *store, const struct round *round, round_done_fn *done)
{
    struct params *params = &store->call.params;
    put_int4(params_scalar(params), store->route_id);
    put_int8(params_scalar(params), round->token);
    put_int8(params_scalar(params), round->number);
    put_int8(params_scalar(params), round->fence_ms);
    put_int8(params_scalar(params), round->doubt_ms);
    put_bool(params_scalar(params), round->last);
    put_int4(params_scalar(params), round->wanted);
    put_int4(params_scalar(params), round->choice.fresh);
    put_int4(params_scalar(params), round->choice.newest);
    put_int4(params_scalar(params), round->choice.oldest);
    put_int8(params_scalar(params), round->room_bytes);
    put_int8_if(params_scalar(params), round->message_bytes_max > 0, round->message_bytes_max);
    put_plan_bounds(store);
    put_bool(params_scalar(params), store->request != NULL && store->request->include_blocked);
    put_hand_ins(params, round);
    store->token = round->token;
    store->round_done = done;
    submit(store, "_round", on_round, false);
}
