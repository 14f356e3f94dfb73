#include "config/env_file.h"

#include "base/text.h"
#include "config/checks.h"
#include "config/environment.h"

#include <ctype.h>
#include <errno.h>
#include <string.h>

static const char BLANKS[] = " \t";
static const char LINE_ENDS[] = "\r\n";

static bool ends_line(char character)
{
    return character == '\0' || strchr(LINE_ENDS, character) != NULL;
}

/* This and the next return where the text goes on. `text` is at the opening quote. */
static const char *read_quoted(const char *text, struct buffer *value)
{
    char quote = *text++;
    for (; *text != '\0' && *text != quote; text++) {
        bool is_escaped =
            quote == '"' && text[0] == '\\' && text[1] != '\0' && strchr("\"\\`$\n", text[1]) != NULL;
        text += is_escaped;
        if (!is_escaped || *text != '\n')
            buffer_append_byte(value, (uint8_t)*text);
    }
    return text + (*text == quote);
}

/* Blanks at the end of the line are left out, unless they are escaped. */
static const char *read_unquoted(const char *text, struct buffer *value)
{
    while (!ends_line(text[strspn(text, BLANKS)])) {
        size_t blanks = strspn(text, BLANKS);
        buffer_append(value, text, blanks);
        text += blanks;
        text += *text == '\\';
        if (!ends_line(*text))
            buffer_append_byte(value, (uint8_t)*text);
        text += *text != '\0';
    }
    return text;
}

static const char *read_value(const char *text, struct buffer *value)
{
    for (text += strspn(text, BLANKS); *text == '\'' || *text == '"'; text += strspn(text, BLANKS))
        text = read_quoted(text, value);
    return read_unquoted(text, value);
}

void env_file_parse(const char *text, env_file_fn *assign, void *context)
{
    for (text += strspn(text, " \t\r\n"); *text != '\0'; text += strspn(text, " \t\r\n")) {
        size_t length = strcspn(text, "=\r\n");
        if (*text == '#' || *text == ';' || text[length] != '=') {
            text += strcspn(text, LINE_ENDS);
            continue;
        }
        struct buffer name = {0};
        struct buffer value = {0};
        buffer_append_bytes(&name, text_trim((struct bytes){(const uint8_t *)text, length}));
        text = read_value(text + length + 1, &value);
        if (name.size > 0 && !isdigit(name.data[0]) && is_word(buffer_string(&name), "_"))
            assign(context, buffer_string(&name), buffer_string(&value));
        buffer_deinit(&name);
        buffer_deinit(&value);
    }
}

bool env_file_load(const char *path, env_file_fn *assign, void *context, struct error *error)
{
    bool may_be_missing = path[0] == '-';
    path += may_be_missing;
    struct buffer text = {0};
    int failure = environment_of_process(".").read_file(path, &text);
    if (failure == 0 && strlen(buffer_string(&text)) < text.size)
        failure = EILSEQ;
    if (failure == 0)
        env_file_parse(buffer_string(&text), assign, context);
    buffer_deinit(&text);
    if (failure == 0 || (failure == ENOENT && may_be_missing))
        return true;
    error_set(error, "%s: cannot read the variables: %s", path, strerror(failure));
    error->is_users_input = true;
    return error_hint(error, "it must be UTF-8 text of at most 1MiB, which this user may read");
}
