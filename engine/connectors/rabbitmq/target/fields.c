#include "connectors/rabbitmq/target/fields.h"

#include "base/text.h"
#include "message/unicode.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

bool parse_unsigned(struct bytes text, uint64_t max, uint64_t *number)
{
    *number = 0;
    for (size_t i = 0; i < text.size; i++) {
        uint64_t digit = (uint64_t)text.data[i] - '0';
        if (digit > 9 || *number > (max - digit) / 10)
            return false;
        *number = *number * 10 + digit;
    }
    return text.size > 0;
}

static bool parse_signed(struct bytes text, int64_t max, int64_t *number)
{
    bool negative = text.size > 0 && text.data[0] == '-';
    uint64_t magnitude = 0;
    if (!parse_unsigned((struct bytes){text.data + negative, text.size - negative}, (uint64_t)max + negative,
                        &magnitude))
        return false;
    *number = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

/* Erlang has no infinity and no NaN, and the broker ends a connection that sends one. */
static bool parse_real(struct bytes text, double *number)
{
    char copy[40];
    if (text.size == 0 || text.size >= sizeof copy)
        return false;
    memcpy(copy, text.data, text.size);
    copy[text.size] = '\0';
    char *end = NULL;
    *number = strtod(copy, &end);
    return end == copy + text.size && isfinite(*number);
}

static bool parse_decimal(struct bytes text, amqp_decimal_t *decimal)
{
    const uint8_t *point = memchr(text.data, '.', text.size);
    size_t whole = point != NULL ? (size_t)(point - text.data) : text.size;
    size_t decimals = point != NULL ? text.size - whole - 1 : 0;
    struct buffer digits = {0};
    buffer_append(&digits, text.data, whole);
    buffer_append(&digits, text.data + text.size - decimals, decimals);
    uint64_t value = 0;
    bool parsed = decimals <= UINT8_MAX && parse_unsigned(buffer_bytes(&digits), UINT32_MAX, &value);
    buffer_deinit(&digits);
    *decimal = (amqp_decimal_t){(uint8_t)decimals, (uint32_t)value};
    return parsed;
}

static bool parse_nested(struct bytes encoded, amqp_pool_t *pool, amqp_field_value_t *field)
{
    amqp_table_t table;
    size_t offset = 0;
    if (amqp_decode_table(amqp_of_bytes(encoded), pool, &table, &offset) != AMQP_STATUS_OK ||
        table.num_entries != 1)
        return false;
    *field = table.entries[0].value;
    return true;
}

static bool parse_integer(struct bytes text, amqp_field_value_t *field)
{
    int64_t whole = 0;
    uint64_t natural = 0;
    bool parsed = false;
    switch (field->kind) {
    case AMQP_FIELD_KIND_I8:
        parsed = parse_signed(text, INT8_MAX, &whole);
        field->value.i8 = (int8_t)whole;
        return parsed;
    case AMQP_FIELD_KIND_I16:
        parsed = parse_signed(text, INT16_MAX, &whole);
        field->value.i16 = (int16_t)whole;
        return parsed;
    case AMQP_FIELD_KIND_I32:
        parsed = parse_signed(text, INT32_MAX, &whole);
        field->value.i32 = (int32_t)whole;
        return parsed;
    case AMQP_FIELD_KIND_I64:
        return parse_signed(text, INT64_MAX, &field->value.i64);
    case AMQP_FIELD_KIND_U8:
        parsed = parse_unsigned(text, UINT8_MAX, &natural);
        field->value.u8 = (uint8_t)natural;
        return parsed;
    case AMQP_FIELD_KIND_U16:
        parsed = parse_unsigned(text, UINT16_MAX, &natural);
        field->value.u16 = (uint16_t)natural;
        return parsed;
    case AMQP_FIELD_KIND_U32:
        parsed = parse_unsigned(text, UINT32_MAX, &natural);
        field->value.u32 = (uint32_t)natural;
        return parsed;
    case AMQP_FIELD_KIND_U64:
    case AMQP_FIELD_KIND_TIMESTAMP:
        return parse_unsigned(text, UINT64_MAX, &field->value.u64);
    default:
        return false;
    }
}

static bool parse_field(struct bytes text, amqp_pool_t *pool, amqp_field_value_t *field)
{
    double real = 0;
    switch (field->kind) {
    case AMQP_FIELD_KIND_UTF8:
    case AMQP_FIELD_KIND_BYTES:
        field->value.bytes = amqp_of_bytes(text);
        return true;
    case AMQP_FIELD_KIND_BOOLEAN:
        field->value.boolean = bytes_equal(text, bytes_of_string("true"));
        return field->value.boolean || bytes_equal(text, bytes_of_string("false"));
    case AMQP_FIELD_KIND_F32:
        field->value.f32 = parse_real(text, &real) ? (float)real : NAN;
        return isfinite(field->value.f32);
    case AMQP_FIELD_KIND_F64:
        return parse_real(text, &field->value.f64);
    case AMQP_FIELD_KIND_DECIMAL:
        return parse_decimal(text, &field->value.decimal);
    case AMQP_FIELD_KIND_ARRAY:
    case AMQP_FIELD_KIND_TABLE:
        return parse_nested(text, pool, field);
    default:
        return parse_integer(text, field);
    }
}

amqp_field_value_t field_of_header(const struct header *header, amqp_pool_t *pool)
{
    if (header->value.data == NULL)
        return (amqp_field_value_t){.kind = AMQP_FIELD_KIND_VOID};
    amqp_field_value_t field = {.kind = header->type};
    if (parse_field(header->value, pool, &field))
        return field;
    return (amqp_field_value_t){unicode_is_utf8(header->value) ? AMQP_FIELD_KIND_UTF8 : AMQP_FIELD_KIND_BYTES,
                                {.bytes = amqp_of_bytes(header->value)}};
}
