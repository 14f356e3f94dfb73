#include "net/request.h"

#include <string.h>

void request_deinit(struct request *request)
{
    buffer_deinit(&request->url);
    buffer_deinit(&request->lines);
    buffer_deinit(&request->own_body);
}

void line_end(struct buffer *lines)
{
    buffer_append_byte(lines, 0);
}

void line_append(struct buffer *lines, const char *start, struct bytes value)
{
    buffer_append_string(lines, start);
    buffer_append_bytes(lines, value);
    line_end(lines);
}

void header_line_append(struct buffer *lines, const char *name, const char *value)
{
    /* To libcurl, a colon with nothing after it means "leave this header out". */
    if (value[strspn(value, " ")] == '\0')
        buffer_append_format(lines, "%s;", name);
    else
        buffer_append_format(lines, "%s: %s", name, value);
    line_end(lines);
}
