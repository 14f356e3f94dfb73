#include "net/answer.h"

#include "message/headers.h"

#include <ctype.h>
#include <string.h>

/* Takes one header's line off `rest`, with the lines that continue it. */
static void next_field(struct reader *rest, struct buffer *field)
{
    buffer_clear(field);
    while (rest->rest.size > 0) {
        uint8_t byte = reader_byte(rest);
        if (byte == '\n' && (rest->rest.size == 0 || !isblank(rest->rest.data[0])))
            break;
        if (byte != '\r' && byte != '\n')
            buffer_append_byte(field, byte);
    }
}

void head_append_as_headers(struct buffer *headers, struct bytes head)
{
    struct buffer field = {0};
    for (struct reader rest = {.rest = head}; rest.rest.size > 0;) {
        next_field(&rest, &field);
        size_t colon = strcspn(buffer_string(&field), ":");
        if (colon == field.size)
            continue;
        for (size_t i = 0; i < colon; i++)
            field.data[i] = (uint8_t)tolower(field.data[i]);
        size_t start = colon + 1 + strspn(buffer_string(&field) + colon + 1, " \t");
        size_t end = field.size;
        while (end > start && isblank(field.data[end - 1]))
            end--;
        headers_append(headers, (struct header){.kind = HEADER_KIND_HEADER,
                                                .name = {field.data, colon},
                                                .value = {field.data + start, end - start}});
    }
    buffer_deinit(&field);
}
