#include "config/pasted.h"

#include <string.h>

bool pasted_has_hidden_space(struct bytes text)
{
    static const char *const spaces[] = {"\u00a0", "\u200b", "\u202f", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        if (memmem(text.data, text.size, spaces[i], strlen(spaces[i])) != NULL)
            return true;
    }
    return false;
}

/* Empty if there is no such line. */
static struct bytes line_of(struct bytes file, size_t line)
{
    struct reader rest = {.rest = file};
    for (size_t number = 1; rest.rest.size > 0; number++) {
        const uint8_t *end = memchr(rest.rest.data, '\n', rest.rest.size);
        struct bytes text =
            reader_bytes(&rest, end == NULL ? rest.rest.size : (size_t)(end + 1 - rest.rest.data));
        if (number == line)
            return text;
    }
    return bytes_of_string("");
}

bool pasted_check_line(struct bytes file, size_t line, struct error *error)
{
    struct bytes text = line_of(file, line);
    size_t indent = 0;
    while (indent < text.size && text.data[indent] == ' ')
        indent++;
    if (indent < text.size && text.data[indent] == '#')
        return true;
    if (pasted_has_hidden_space(text)) {
        error_set(error, "this line holds a no-break or zero-width space");
        return error_hint(error, "type its spaces again; where one is meant, write it as in \"\\u00a0\"");
    }
    if (indent < text.size && text.data[indent] == '\t') {
        error_set(error, "this line is indented with a tab");
        return error_hint(error, "YAML is indented with spaces");
    }
    if (bytes_equal(bytes_prefix(text, 3), bytes_of_string("```"))) {
        error_set(error, "this line is a Markdown fence");
        return error_hint(error, "remove the lines that start with ```");
    }
    return true;
}
