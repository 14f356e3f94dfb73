#include "store/wire.h"

#include <endian.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* An array starts with its dimensions, a flag that the server ignores, its type, its length and its first
 * index. */
enum {
    ARRAY_LENGTH_AT = 12,
    ARRAY_HEADER_BYTES = 20,
    ATTESTATION_PARAMS = 4,
};

void params_deinit(struct params *params)
{
    for (size_t i = 0; i < params->count; i++)
        buffer_deinit(&params->items[i].data);
    params->count = 0;
    params->attestation = (struct attestation){0};
}

struct param *params_scalar(struct params *params)
{
    REQUIRE(params->count < PARAMS_MAX);
    struct param *param = &params->items[params->count++];
    *param = (struct param){0};
    return param;
}

struct param *params_array(struct params *params, enum wire_type type)
{
    struct param *param = params_scalar(params);
    param->is_array = true;
    const uint32_t header[] = {htobe32(1), 0, htobe32(type), 0, htobe32(1)};
    buffer_append(&param->data, header, sizeof header);
    return param;
}

static void begin_value(struct param *param, bool is_null, size_t size)
{
    if (!param->is_array) {
        param->is_null = is_null;
        return;
    }
    uint32_t length = htobe32(++param->element_count);
    memcpy(param->data.data + ARRAY_LENGTH_AT, &length, sizeof length);
    buffer_append_u32(&param->data, is_null ? UINT32_MAX : (uint32_t)size);
}

void put_bytes(struct param *param, struct bytes value)
{
    begin_value(param, value.data == NULL, value.size);
    buffer_append_bytes(&param->data, value);
}

void put_text(struct param *param, const char *text)
{
    put_bytes(param, bytes_of_string(text));
}

void put_json(struct param *param, const char *json)
{
    struct bytes text = bytes_of_string(json);
    begin_value(param, json == NULL, 1 + text.size);
    if (json != NULL) {
        buffer_append_byte(&param->data, 1); /* the format's version */
        buffer_append_bytes(&param->data, text);
    }
}

void put_bool(struct param *param, bool value)
{
    begin_value(param, false, 1);
    buffer_append_byte(&param->data, value);
}

void put_int4(struct param *param, int32_t value)
{
    begin_value(param, false, sizeof value);
    buffer_append_u32(&param->data, (uint32_t)value);
}

void put_int8(struct param *param, int64_t value)
{
    begin_value(param, false, sizeof value);
    buffer_append_u64(&param->data, (uint64_t)value);
}

void put_int8_if(struct param *param, bool present, int64_t value)
{
    if (present)
        put_int8(param, value);
    else
        put_bytes(param, BYTES_ABSENT);
}

static char *statement_of(const struct params *params, const char *function)
{
    struct buffer sql = {0};
    size_t count = params->count;
    buffer_append_format(&sql, "select * from siding.%s(", function);
    if (params->attestation.is_possible)
        buffer_append_format(
            &sql,
            "case when $%zu::bigint = 0 then $1::integer else siding._attest($1,$%zu,$%zu,$%zu,$%zu) end",
            count + 1, count + 1, count + 2, count + 3, count + 4);
    for (size_t i = params->attestation.is_possible ? 1 : 0; i < count; i++)
        buffer_append_format(&sql, i == 0 ? "$%zu" : ",$%zu", i + 1);
    buffer_append_byte(&sql, ')');
    return (char *)sql.data;
}

static int sent_count(const struct params *params)
{
    return (int)params->count + (params->attestation.is_possible ? ATTESTATION_PARAMS : 0);
}

bool params_prepare(const struct params *params, PGconn *connection, const char *function)
{
    char *sql = statement_of(params, function);
    int sent = PQsendPrepare(connection, function, sql, sent_count(params), NULL);
    free(sql);
    return sent == 1;
}

bool params_send(const struct params *params, PGconn *connection, const char *function, bool is_prepared)
{
    const char *values[PARAMS_MAX + ATTESTATION_PARAMS];
    int lengths[PARAMS_MAX + ATTESTATION_PARAMS];
    int formats[PARAMS_MAX + ATTESTATION_PARAMS];
    for (size_t i = 0; i < params->count; i++) {
        const struct param *param = &params->items[i];
        REQUIRE(param->data.size <= INT_MAX);
        values[i] = param->is_null ? NULL : buffer_string(&param->data);
        lengths[i] = (int)param->data.size;
        formats[i] = 1;
    }
    const uint64_t token = htobe64((uint64_t)params->attestation.token);
    const uint64_t commit_count = htobe64((uint64_t)params->attestation.commit_count);
    const uint8_t counts = params->attestation.counts;
    const struct bytes attestation[ATTESTATION_PARAMS] = {
        {(const uint8_t *)&token, sizeof token},
        {(const uint8_t *)&commit_count, sizeof commit_count},
        {&counts, 1},
        bytes_of_string(params->attestation.group_by)};
    for (size_t i = 0; i < ATTESTATION_PARAMS; i++) {
        values[params->count + i] = (const char *)attestation[i].data;
        lengths[params->count + i] = (int)attestation[i].size;
        formats[params->count + i] = 1;
    }
    if (is_prepared)
        return PQsendQueryPrepared(connection, function, sent_count(params), values, lengths, formats, 1) ==
               1;
    char *sql = statement_of(params, function);
    int sent = PQsendQueryParams(connection, sql, sent_count(params), NULL, values, lengths, formats, 1);
    free(sql);
    return sent == 1;
}

struct bytes get_bytes(struct row *row)
{
    int column = row->column++;
    if (PQgetisnull(row->result, row->number, column))
        return BYTES_ABSENT;
    return (struct bytes){(const uint8_t *)PQgetvalue(row->result, row->number, column),
                          (size_t)PQgetlength(row->result, row->number, column)};
}

const char *get_text(struct row *row)
{
    return (const char *)get_bytes(row).data; /* libpq ends every value with a NUL */
}

bool get_bool(struct row *row)
{
    struct bytes value = get_bytes(row);
    return value.size == 1 && value.data[0] != 0;
}

int64_t get_int(struct row *row, int64_t if_null)
{
    struct reader value = {.rest = get_bytes(row)};
    if (value.rest.data == NULL)
        return if_null;
    return value.rest.size == sizeof(int32_t) ? (int32_t)reader_u32(&value) : (int64_t)reader_u64(&value);
}

struct reader get_array(struct row *row)
{
    struct reader array = {.rest = get_bytes(row)};
    /* An empty array has no dimension, so its header ends before the length. */
    reader_bytes(&array, array.rest.size > ARRAY_LENGTH_AT ? ARRAY_HEADER_BYTES : array.rest.size);
    return array;
}

struct bytes get_element(struct reader *array)
{
    struct bytes element = reader_bytes(array, reader_u32(array));
    REQUIRE(!array->failed);
    return element;
}
