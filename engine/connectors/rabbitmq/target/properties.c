#include "connectors/rabbitmq/target/properties.h"

#include "connectors/rabbitmq/target/fields.h"
#include "target/forwarding.h"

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
