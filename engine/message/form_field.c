#include "message/form_field.h"

#include "base/text.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* Takes what stands before the next `separator` off `rest`, and the separator too. */
static struct bytes take_until(struct reader *rest, char separator)
{
    const uint8_t *end = memchr(rest->rest.data, separator, rest->rest.size);
    struct bytes taken = reader_bytes(rest, end == NULL ? rest->rest.size : (size_t)(end - rest->rest.data));
    reader_bytes(rest, end != NULL);
    return taken;
}

/* As in browsers, a % without two digits stands for itself. */
static void append_decoded(struct buffer *out, struct bytes text)
{
    for (size_t i = 0; i < text.size; i++) {
        const uint8_t *at = text.data + i;
        if (at[0] == '%' && i + 2 < text.size && isxdigit(at[1]) && isxdigit(at[2])) {
            const char digits[] = {(char)at[1], (char)at[2], '\0'};
            buffer_append_byte(out, (uint8_t)strtoul(digits, NULL, 16));
            i += 2;
        } else {
            buffer_append_byte(out, at[0] == '+' ? ' ' : at[0]);
        }
    }
}

static bool is_multipart(struct bytes form)
{
    return bytes_equal(bytes_prefix(form, 2), bytes_of_string("--")) &&
           memchr(form.data, '\n', form.size) != NULL;
}

enum selection form_field_select(const char *name, struct bytes form, struct buffer *value,
                                 struct buffer *fault)
{
    form = text_trim(form);
    if (is_multipart(form)) {
        buffer_append_string(fault, "is multipart, not a form in application/x-www-form-urlencoded");
        return SELECTION_UNREADABLE;
    }
    struct buffer decoded = {0};
    int count = 0;
    for (struct reader rest = {.rest = form}; rest.rest.size > 0 && count < 2; buffer_clear(&decoded)) {
        struct reader field = {.rest = take_until(&rest, '&')};
        append_decoded(&decoded, take_until(&field, '='));
        if (bytes_equal(buffer_bytes(&decoded), bytes_of_string(name)) && ++count == 1)
            append_decoded(value, field.rest);
    }
    buffer_deinit(&decoded);
    if (count < 2)
        return count == 0 ? SELECTION_MISSING : SELECTION_VALUE;
    buffer_append_format(fault, "is a form with the field %s twice", name);
    return SELECTION_UNREADABLE;
}
