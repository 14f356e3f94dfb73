#include "target/preview.h"

#include "base/text.h"
#include "message/headers.h"

static void append_value(struct buffer *out, struct bytes value)
{
    buffer_append_string(out, ": ");
    text_append_line(out, value.data == NULL ? bytes_of_string("(null)") : value);
    buffer_append_byte(out, '\n');
}

void preview_field(struct buffer *out, const char *name, struct bytes value)
{
    buffer_append_string(out, name);
    append_value(out, value);
}

void preview_headers(struct buffer *out, struct bytes headers)
{
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        buffer_append_string(out, header.kind == HEADER_KIND_HEADER ? "header " : "property ");
        text_append_line(out, header.name);
        append_value(out, header.value);
    }
}

void preview_body(struct buffer *out, struct bytes body)
{
    buffer_append_byte(out, '\n');
    text_append_for_terminal(out, body);
    if (body.size > 0 && body.data[body.size - 1] != '\n')
        buffer_append_byte(out, '\n');
}
