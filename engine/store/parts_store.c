#include "store/parts_store.h"

#include "message/parts.h"
#include "store/call.h"
#include "store/values.h"

/* The arguments of siding._record_parts. */
enum argument {
    ROUTE,
    TOKENS,
    BATCHES,
    BATCH_IDENTITIES,
    HEADERS,
    UNWANTED_COUNTS,
    PART_COUNTS,
    IDENTITIES,
    GROUP_KEYS,
    BODIES,
    READINGS,
    FAILURES,
};

static const enum wire_type TYPES[] = {
    [TOKENS] = WIRE_INT8,     [BATCHES] = WIRE_INT8,         [BATCH_IDENTITIES] = WIRE_UUID,
    [HEADERS] = WIRE_BYTEA,   [UNWANTED_COUNTS] = WIRE_INT4, [PART_COUNTS] = WIRE_INT4,
    [IDENTITIES] = WIRE_UUID, [GROUP_KEYS] = WIRE_BYTEA,     [BODIES] = WIRE_BYTEA,
    [READINGS] = WIRE_JSONB,  [FAILURES] = WIRE_JSONB,
};

struct parts_store {
    struct call call;
    struct link *link;
    int32_t route_id;
    void (*recorded)(void *context);
    void *context;
};

static void on_answer(struct call *call, PGresult *answer)
{
    struct parts_store *store = CONTAINER_OF(call, struct parts_store, call);
    PQclear(answer);
    store->recorded(store->context);
}

struct parts_store *parts_store_new(struct link *link, int32_t route_id, void (*recorded)(void *context),
                                    void *context)
{
    struct parts_store *store = NEW(struct parts_store);
    *store = (struct parts_store){
        {.function = "_record_parts", .done = on_answer}, link, route_id, recorded, context};
    return store;
}

void parts_store_free(struct parts_store *store)
{
    params_deinit(&store->call.params);
    free(store);
}

void parts_store_add(struct parts_store *store, const struct unread *unread, const struct message *whole)
{
    struct params *params = &store->call.params;
    if (params->count == 0) {
        put_int4(params_scalar(params), store->route_id);
        for (size_t i = TOKENS; i < COUNT_OF(TYPES); i++)
            params_array(params, TYPES[i]);
    }
    struct param *arguments = params->items;
    put_int8(&arguments[TOKENS], unread->token);
    put_int8(&arguments[BATCHES], unread->mark->message_id);
    put_identity(&arguments[BATCH_IDENTITIES], &whole->identity);
    put_bytes(&arguments[HEADERS], whole->headers);
    put_int4(&arguments[UNWANTED_COUNTS], whole->unwanted_count);
    put_int4(&arguments[PART_COUNTS], whole->part_count);
    struct message part;
    for (struct reader rest = {.rest = whole->parts}; parts_next(&rest, whole, &part);) {
        struct failure *failure = part.refusal == NULL ? NULL : failure_new_refusal(part.refusal);
        put_identity(&arguments[IDENTITIES], &part.identity);
        put_bytes(&arguments[GROUP_KEYS], part.group);
        put_bytes(&arguments[BODIES], part.body);
        put_json(&arguments[READINGS], part.reading);
        put_failure(&arguments[FAILURES], failure, BYTES_ABSENT);
        failure_free(failure);
    }
}

void parts_store_commit(struct parts_store *store, bool is_large)
{
    store->call.slow = is_large;
    link_submit(store->link, &store->call);
}
