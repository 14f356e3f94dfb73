#include "store/parking.h"

#include "message/parts.h"

enum column {
    GROUP_KEYS,
    GROUPS,
    STREAMS,
    IDENTITIES,
    TOPICS,
    PARTITIONS,
    OFFSETS,
    TIMESTAMPS,
    KEYS,
    HEADERS,
    BODIES,
    FAILURES,
    LENT,
};

static const enum wire_type TYPES[] = {
    [GROUP_KEYS] = WIRE_BYTEA, [GROUPS] = WIRE_INT4,     [STREAMS] = WIRE_INT4, [IDENTITIES] = WIRE_UUID,
    [TOPICS] = WIRE_BYTEA,     [PARTITIONS] = WIRE_INT4, [OFFSETS] = WIRE_INT8, [TIMESTAMPS] = WIRE_INT8,
    [KEYS] = WIRE_BYTEA,       [HEADERS] = WIRE_BYTEA,   [BODIES] = WIRE_BYTEA, [FAILURES] = WIRE_JSONB,
    [LENT] = WIRE_BOOL,
};

struct lane_number {
    struct table_entry entry;
    int32_t number;
};

void parking_init(struct parking *parking, struct params *params)
{
    *parking = (struct parking){.columns = &params->items[params->count]};
    for (size_t i = 0; i < COUNT_OF(TYPES); i++)
        params_array(params, TYPES[i]);
}

void parking_deinit(struct parking *parking)
{
    for (size_t i = 0; i < parking->entries.count; i++)
        free(parking->entries.items[i]);
    free((void *)parking->entries.items);
    table_deinit(&parking->lanes);
}

static int32_t lane_of(struct parking *parking, const struct message *message)
{
    struct table_entry *entry = table_find(&parking->lanes, &message->group_hash);
    if (entry != NULL)
        return CONTAINER_OF(entry, struct lane_number, entry)->number;
    struct lane_number *lane = NEW(struct lane_number);
    lane->entry.key = message->group_hash;
    table_insert(&parking->lanes, &lane->entry);
    *ARRAY_PUSH(parking->entries) = &lane->entry;
    put_bytes(&parking->columns[GROUP_KEYS], message->group);
    return lane->number = (int32_t)parking->entries.count;
}

static void add_row(struct parking *parking, const struct message *message, const struct failure *failure,
                    size_t stream, bool lent)
{
    struct param *columns = parking->columns;
    struct failure *refusal =
        failure == NULL && message->refusal != NULL ? failure_new_refusal(message->refusal) : NULL;
    put_int4(&columns[GROUPS], lane_of(parking, message));
    put_int4(&columns[STREAMS], (int32_t)stream);
    put_identity(&columns[IDENTITIES], &message->identity);
    put_bytes(&columns[TOPICS], message->topic);
    put_int4(&columns[PARTITIONS], message->partition);
    put_int8(&columns[OFFSETS], message->offset);
    put_int8(&columns[TIMESTAMPS], message->timestamp_ms);
    put_bytes(&columns[KEYS], message->key);
    put_bytes(&columns[HEADERS], message->headers);
    put_bytes(&columns[BODIES], message->body);
    put_failure(&columns[FAILURES], failure != NULL ? failure : refusal, message->apparent_group);
    put_bool(&columns[LENT], lent);
    put_json(parking->readings, message->reading);
    failure_free(refusal);
}

void parking_add(struct parking *parking, const struct message *message, const struct failure *failure,
                 size_t stream, bool lent)
{
    if (message->parts.data == NULL && !message->is_unwanted)
        add_row(parking, message, failure, stream, lent);
    struct message part;
    for (struct reader rest = {.rest = message->parts}; parts_next(&rest, message, &part);)
        add_row(parking, &part, NULL, stream, false);
}
