#include "message/headers.h"

void headers_append(struct buffer *headers, struct header header)
{
    buffer_append_byte(headers, (uint8_t)header.kind);
    buffer_append_byte(headers, header.type);
    buffer_append_u32(headers, (uint32_t)header.name.size);
    buffer_append_bytes(headers, header.name);
    buffer_append_u32(headers, header.value.data == NULL ? UINT32_MAX : (uint32_t)header.value.size);
    buffer_append_bytes(headers, header.value);
}

bool headers_next(struct reader *headers, struct header *header)
{
    header->kind = (enum header_kind)reader_byte(headers);
    header->type = reader_byte(headers);
    header->name = reader_bytes(headers, reader_u32(headers));
    uint32_t size = reader_u32(headers);
    header->value = size == UINT32_MAX ? BYTES_ABSENT : reader_bytes(headers, size);
    return !headers->failed;
}

struct bytes headers_find(struct bytes headers, enum header_kind kind, const char *name)
{
    struct bytes wanted = bytes_of_string(name);
    struct bytes found = BYTES_ABSENT;
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        if (header.kind == kind && bytes_equal(header.name, wanted))
            found = header.value;
    }
    return found;
}

void headers_append_for_new_body(struct buffer *out, struct bytes headers, struct bytes content_type)
{
    static const char *const names[] = {"content-type", "content_type", "content_encoding",
                                        "ce_datacontenttype"};
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        bool describes_body = header.kind == HEADER_KIND_NOTE;
        for (size_t i = 0; i < COUNT_OF(names); i++)
            describes_body |= bytes_equal_any_case(header.name, names[i]);
        if (!describes_body)
            headers_append(out, header);
    }
    if (content_type.data != NULL)
        headers_append(out, (struct header){HEADER_KIND_HEADER, 0, bytes_of_string(names[0]), content_type});
}
