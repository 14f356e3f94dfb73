#include "connectors/rabbitmq/source/assembly.h"

#include "base/numbers.h"
#include "message/headers.h"

#include <inttypes.h>

enum {
    TABLE_FIRST_BYTES = 4096
};

void assembly_deinit(struct assembly *assembly)
{
    buffer_deinit(&assembly->key);
    buffer_deinit(&assembly->headers);
    buffer_deinit(&assembly->body);
}

/* The library cannot tell how much space a table needs. */
static void append_encoded(struct buffer *out, const amqp_table_entry_t *entry)
{
    amqp_table_entry_t only = *entry;
    int status = AMQP_STATUS_TABLE_TOO_BIG;
    for (size_t bytes = TABLE_FIRST_BYTES; status == AMQP_STATUS_TABLE_TOO_BIG && bytes <= INT32_MAX;
         bytes *= 8) {
        amqp_bytes_t space = {bytes, memory_resize(NULL, bytes, 1)};
        size_t size = 0;
        status = amqp_encode_table(space, &(amqp_table_t){1, &only}, &size);
        if (status == AMQP_STATUS_OK)
            buffer_append(out, space.bytes, size);
        free(space.bytes);
    }
}

static void append_decimal(struct buffer *out, amqp_decimal_t decimal)
{
    struct buffer digits = {0};
    buffer_append_format(&digits, "%0*" PRIu32, decimal.decimals + 1, decimal.value);
    int whole = (int)digits.size - decimal.decimals;
    buffer_append_format(out, "%.*s%s%s", whole, buffer_string(&digits), decimal.decimals > 0 ? "." : "",
                         buffer_string(&digits) + whole);
    buffer_deinit(&digits);
}

static void append_field(struct buffer *out, const amqp_table_entry_t *entry)
{
    const amqp_field_value_t *field = &entry->value;
    switch (field->kind) {
    case AMQP_FIELD_KIND_UTF8:
    case AMQP_FIELD_KIND_BYTES:
        buffer_append_bytes(out, bytes_of_amqp(field->value.bytes));
        break;
    case AMQP_FIELD_KIND_BOOLEAN:
        buffer_append_string(out, field->value.boolean ? "true" : "false");
        break;
    case AMQP_FIELD_KIND_I8:
        buffer_append_format(out, "%d", field->value.i8);
        break;
    case AMQP_FIELD_KIND_U8:
        buffer_append_format(out, "%d", field->value.u8);
        break;
    case AMQP_FIELD_KIND_I16:
        buffer_append_format(out, "%d", field->value.i16);
        break;
    case AMQP_FIELD_KIND_U16:
        buffer_append_format(out, "%d", field->value.u16);
        break;
    case AMQP_FIELD_KIND_I32:
        buffer_append_format(out, "%" PRId32, field->value.i32);
        break;
    case AMQP_FIELD_KIND_U32:
        buffer_append_format(out, "%" PRIu32, field->value.u32);
        break;
    case AMQP_FIELD_KIND_I64:
        buffer_append_format(out, "%" PRId64, field->value.i64);
        break;
    case AMQP_FIELD_KIND_U64:
    case AMQP_FIELD_KIND_TIMESTAMP:
        buffer_append_format(out, "%" PRIu64, field->value.u64);
        break;
    case AMQP_FIELD_KIND_F32:
        buffer_append_format(out, "%.9g", (double)field->value.f32);
        break;
    case AMQP_FIELD_KIND_F64:
        buffer_append_format(out, "%.17g", field->value.f64);
        break;
    case AMQP_FIELD_KIND_DECIMAL:
        append_decimal(out, field->value.decimal);
        break;
    default:
        append_encoded(out, entry);
    }
}

/* Only a quorum queue counts returns. A first delivery has this header only if its producer copied it. */
static void note_return_count(struct assembly *assembly, struct bytes name, const char *value)
{
    if (assembly->redelivered && bytes_equal(name, bytes_of_string("x-delivery-count")))
        assembly->return_count = max_i64(strtoll(value, NULL, 10), 1);
}

static void add_headers(struct assembly *assembly, const amqp_table_t *table)
{
    struct buffer value = {0};
    for (int i = 0; i < table->num_entries; i++) {
        const amqp_table_entry_t *entry = &table->entries[i];
        struct header header = {HEADER_KIND_HEADER, entry->value.kind, bytes_of_amqp(entry->key),
                                BYTES_ABSENT};
        if (entry->value.kind != AMQP_FIELD_KIND_VOID) {
            buffer_clear(&value);
            append_field(&value, entry);
            header.value = buffer_bytes(&value);
            note_return_count(assembly, header.name, buffer_string(&value));
        }
        headers_append(&assembly->headers, header);
    }
    buffer_deinit(&value);
}

static void add_property(struct assembly *assembly, const char *name, struct bytes value)
{
    headers_append(&assembly->headers,
                   (struct header){HEADER_KIND_PROPERTY, 0, bytes_of_string(name), value});
}

static void add_number(struct assembly *assembly, const char *name, uint64_t value)
{
    struct buffer text = {0};
    buffer_append_format(&text, "%" PRIu64, value);
    add_property(assembly, name, buffer_bytes(&text));
    buffer_deinit(&text);
}

static void add_properties(struct assembly *assembly, const amqp_basic_properties_t *properties)
{
    for (size_t i = 0; i < COUNT_OF(TEXT_PROPERTIES); i++) {
        const void *value = (const char *)properties + TEXT_PROPERTIES[i].offset;
        if (properties->_flags & TEXT_PROPERTIES[i].flag)
            add_property(assembly, TEXT_PROPERTIES[i].name, bytes_of_amqp(*(const amqp_bytes_t *)value));
    }
    if (properties->_flags & AMQP_BASIC_DELIVERY_MODE_FLAG)
        add_number(assembly, "delivery_mode", properties->delivery_mode);
    if (properties->_flags & AMQP_BASIC_PRIORITY_FLAG) {
        add_number(assembly, "priority", properties->priority);
        assembly->priority = properties->priority;
    }
    if (properties->_flags & AMQP_BASIC_TIMESTAMP_FLAG) {
        add_number(assembly, "timestamp", properties->timestamp);
        if (properties->timestamp <= INT64_MAX / 1000)
            assembly->timestamp_ms = (int64_t)properties->timestamp * 1000;
    }
    if (properties->_flags & AMQP_BASIC_HEADERS_FLAG)
        add_headers(assembly, &properties->headers);
}

void assembly_begin(struct assembly *assembly, const amqp_basic_deliver_t *deliver)
{
    assembly->tag = deliver->delivery_tag;
    assembly->redelivered = deliver->redelivered != 0;
    assembly->priority = 0;
    assembly->return_count = 0;
    assembly->timestamp_ms = -1;
    buffer_clear(&assembly->key);
    buffer_clear(&assembly->headers);
    buffer_clear(&assembly->body);
    buffer_append_bytes(&assembly->key, bytes_of_amqp(deliver->routing_key));
    add_property(assembly, "exchange", bytes_of_amqp(deliver->exchange));
}

bool assembly_add(struct assembly *assembly, const amqp_frame_t *frame)
{
    if (frame->frame_type == AMQP_FRAME_HEADER) {
        assembly->body_size = frame->payload.properties.body_size;
        add_properties(assembly, frame->payload.properties.decoded);
    } else {
        buffer_append_bytes(&assembly->body, bytes_of_amqp(frame->payload.body_fragment));
    }
    return assembly->body.size >= assembly->body_size;
}

uint64_t assembly_partial_bytes(const struct assembly *assembly)
{
    return assembly->body.size > 0 ? assembly->body_size : 0;
}

/* Producers reuse an id across groups, and a message's identity allows for that. */
static uint64_t hash_id(struct bytes id, const struct message *message)
{
    const struct bytes parts[] = {id, digest_bytes(&message->group_hash)};
    struct digest digest = digest_of_parts(parts, COUNT_OF(parts));
    struct reader reader = {.rest = digest_bytes(&digest)};
    return reader_u64(&reader);
}

struct delivery assembly_finish(struct assembly *assembly, struct admission *admission, const char *queue)
{
    struct message draft = {
        .key = buffer_bytes(&assembly->key),
        .body = buffer_bytes(&assembly->body),
        .headers = buffer_bytes(&assembly->headers),
        .topic = bytes_of_string(queue),
        .partition = -1,
        .offset = -1,
        .timestamp_ms = assembly->timestamp_ms,
    };
    struct bytes id = headers_find(draft.headers, HEADER_KIND_PROPERTY, "message_id");
    struct delivery delivery = {.message = admit(admission, draft, id),
                                .tag = assembly->tag,
                                .redelivered = assembly->redelivered,
                                .is_counted = assembly->return_count > 0,
                                .recognisable = id.size > 0};
    if (delivery.recognisable)
        delivery.id_hash = hash_id(id, delivery.message);
    buffer_clear(&assembly->headers);
    buffer_clear(&assembly->body);
    return delivery;
}
