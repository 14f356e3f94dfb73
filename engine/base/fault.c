#include "base/fault.h"

#include "base/text.h"

#include <stdio.h>

void fault_set(struct fault *fault, int64_t since_ms, const char *format, ...)
{
    char text[sizeof fault->cause];
    FORMAT_INTO(text, format);

    struct buffer line = {0};
    text_append_line(&line, bytes_of_string(text));
    if (!fault_is_set(fault))
        fault->since_ms = since_ms;
    int size = (int)text_prefix(buffer_bytes(&line), sizeof fault->cause - 1).size;
    (void)snprintf(fault->cause, sizeof fault->cause, "%.*s", size, buffer_string(&line));
    buffer_deinit(&line);
}
