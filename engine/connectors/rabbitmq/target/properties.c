#include "connectors/rabbitmq/target/properties.h"

#include "message/unicode.h"
#include "target/forwarding.h"

#include <math.h>
#include <string.h>

enum {
    POOL_PAGE_BYTES = 4096,
    HEADER_FRAME_OVERHEAD_BYTES = 20
};

void properties_init(struct properties *properties)
{
    *properties = (struct properties){.frame = memory_resize(NULL, RABBIT_FRAME_BYTES, 1)};
    init_amqp_pool(&properties->pool, POOL_PAGE_BYTES);
}

void properties_deinit(struct properties *properties)
{
    empty_amqp_pool(&properties->pool);
    free(properties->headers.items);
    free(properties->frame);
}

/* Accepts only digits. */
static bool parse_unsigned(struct bytes text, uint64_t max, uint64_t *number)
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

/* Gives a header's value the AMQP type that it came with, which reverses ../source/assembly.c. A value with
 * no type, or one that does not fit it, is a string if it is UTF-8 and a byte array if not. The result points
 * into the header and the pool. */
static amqp_field_value_t field_of_header(const struct header *header, amqp_pool_t *pool)
{
    if (header->value.data == NULL)
        return (amqp_field_value_t){.kind = AMQP_FIELD_KIND_VOID};
    amqp_field_value_t field = {.kind = header->type};
    if (parse_field(header->value, pool, &field))
        return field;
    return (amqp_field_value_t){unicode_is_utf8(header->value) ? AMQP_FIELD_KIND_UTF8 : AMQP_FIELD_KIND_BYTES,
                                {.bytes = amqp_of_bytes(header->value)}};
}

static bool is(struct bytes name, const char *text)
{
    return bytes_equal(name, bytes_of_string(text));
}

static void add_header(struct properties *properties, struct header header)
{
    /* The queue that it came from counted these. */
    if (is(header.name, "x-delivery-count") || is(header.name, "x-acquired-count"))
        return;
    /* The broker would send copies to these, and take one as proof that the message has a route. */
    if (is(header.name, "CC") || is(header.name, "BCC"))
        header.name = bytes_of_string(is(header.name, "CC") ? "Siding-CC" : "Siding-BCC");
    *ARRAY_PUSH(properties->headers) =
        (amqp_table_entry_t){amqp_of_bytes(header.name), field_of_header(&header, &properties->pool)};
}

static void set_text(amqp_basic_properties_t *basic, struct bytes name, struct bytes value)
{
    for (size_t i = 0; i < COUNT_OF(TEXT_PROPERTIES); i++) {
        if (is(name, TEXT_PROPERTIES[i].name) && value.data != NULL && value.size <= RABBIT_SHORT_BYTES_MAX) {
            basic->_flags |= TEXT_PROPERTIES[i].flag;
            *(amqp_bytes_t *)(void *)((char *)basic + TEXT_PROPERTIES[i].offset) = amqp_of_bytes(value);
        }
    }
}

static void add_property(struct properties *properties, struct header property, const char *user)
{
    amqp_basic_properties_t *basic = &properties->basic;
    uint64_t number = 0;
    if (is(property.name, "user_id") && !is(property.value, user)) {
        /* The broker accepts only the publisher's own. */
        add_header(properties,
                   (struct header){HEADER_KIND_HEADER, 0, bytes_of_string("Siding-User-Id"), property.value});
    } else if (is(property.name, "delivery_mode") && is(property.value, "1")) {
        basic->delivery_mode = AMQP_DELIVERY_NONPERSISTENT;
    } else if (is(property.name, "priority") && parse_unsigned(property.value, UINT8_MAX, &number)) {
        basic->_flags |= AMQP_BASIC_PRIORITY_FLAG;
        basic->priority = (uint8_t)number;
    } else if (is(property.name, "timestamp") &&
               parse_unsigned(property.value, UINT64_MAX, &basic->timestamp)) {
        basic->_flags |= AMQP_BASIC_TIMESTAMP_FLAG;
    } else {
        set_text(basic, property.name, property.value);
    }
}

const char *properties_fill(struct properties *properties, const struct publication *publication,
                            const char *user, size_t frame_bytes)
{
    static const char too_large[] = "the headers do not fit in one AMQP frame";
    struct bytes headers = buffer_bytes(&publication->headers);
    amqp_basic_properties_t *basic = &properties->basic;
    *basic = (amqp_basic_properties_t){._flags = AMQP_BASIC_HEADERS_FLAG | AMQP_BASIC_DELIVERY_MODE_FLAG,
                                       .delivery_mode = AMQP_DELIVERY_PERSISTENT};
    properties->headers.count = 0;
    recycle_amqp_pool(&properties->pool);
    set_text(basic, bytes_of_string("content_type"), headers_find_any_case(headers, "content-type"));

    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        if (header.name.size > RABBIT_SHORT_BYTES_MAX)
            return "a header's name has more than the 255 bytes that AMQP allows";
        if (properties->headers.count > frame_bytes / 2)
            return too_large;
        if (header.kind == HEADER_KIND_PROPERTY)
            add_property(properties, header, user);
        else
            add_header(properties, header);
    }
    basic->headers = (amqp_table_t){(int)properties->headers.count, properties->headers.items};
    if (basic->message_id.len == 0)
        set_text(basic, bytes_of_string("message_id"),
                 headers_find(headers, HEADER_KIND_HEADER, IDEMPOTENCY_KEY_HEADER));
    if (publication->delivery_mode != DELIVERY_MODE_KEEP)
        basic->delivery_mode = publication->delivery_mode == DELIVERY_MODE_PERSISTENT
                                   ? AMQP_DELIVERY_PERSISTENT
                                   : AMQP_DELIVERY_NONPERSISTENT;

    /* The library would find out only after it has written the first frame. */
    REQUIRE(frame_bytes <= RABBIT_FRAME_BYTES && frame_bytes > HEADER_FRAME_OVERHEAD_BYTES);
    amqp_bytes_t frame = {frame_bytes - HEADER_FRAME_OVERHEAD_BYTES, properties->frame};
    return amqp_encode_properties(AMQP_BASIC_CLASS, basic, frame) < 0 ? too_large : NULL;
}
