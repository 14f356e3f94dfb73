#include "base/rows_text.h"

#include "base/text.h"

#include <string.h>

/* RFC 3339 wants a T before the time, and minutes in the offset. */
static void append_json_time(struct buffer *out, const char *time)
{
    const char *space = strchr(time, ' ');
    size_t size = strlen(time);
    if (space == NULL || size < 3 || time[4] != '-') {
        text_append_json(out, bytes_of_string(time)); /* the server has another DateStyle */
        return;
    }
    buffer_append_format(out, "\"%.*sT%s%s\"", (int)(space - time), time, space + 1,
                         time[size - 3] == ':' ? "" : ":00");
}

void rows_append_json_object(const struct rows *rows, size_t row, struct buffer *out)
{
    for (size_t column = 0; column < rows->columns.count; column++) {
        const char *cell = rows_cell(rows, row, column);
        buffer_append_string(out, column == 0 ? "{" : ", ");
        text_append_json(out, bytes_of_string(rows->columns.items[column].name));
        buffer_append_string(out, ": ");
        if (cell != NULL && rows->columns.items[column].kind == COLUMN_TEXT)
            text_append_json(out, bytes_of_string(cell));
        else if (cell != NULL && rows->columns.items[column].kind == COLUMN_TIME)
            append_json_time(out, cell);
        else
            text_append_json_source(out, bytes_of_string(cell == NULL ? "null" : cell));
    }
    buffer_append_byte(out, '}');
}

/* Some spreadsheets take the full-width signs too. */
static bool starts_formula(const char *text)
{
    static const char *const signs[] = {"=", "+", "-", "@", "\uff1d", "\uff0b", "\uff0d", "\uff20"};
    for (size_t i = 0; i < COUNT_OF(signs); i++) {
        if (strncmp(text, signs[i], strlen(signs[i])) == 0)
            return true;
    }
    return false;
}

/* An apostrophe goes before a formula wherever a spreadsheet may see the start of a cell. One that expects
 * semicolons ignores our quotes, and so sees one after each semicolon and line break. */
static void append_text_cell(struct buffer *out, const char *text)
{
    struct buffer cell = {0};
    text_append_for_terminal(&cell, bytes_of_string(text));
    buffer_append_byte(out, '"');
    bool at_start = true;
    for (const char *at = buffer_string(&cell); *at != '\0'; at++) {
        if (at_start && starts_formula(at))
            buffer_append_byte(out, '\'');
        if (*at == '"')
            buffer_append_byte(out, '"');
        buffer_append_byte(out, (uint8_t)*at);
        at_start = *at == ';' || *at == '\n' || (at_start && strchr(" \t\"", *at) != NULL);
    }
    buffer_append_byte(out, '"');
    buffer_deinit(&cell);
}

void rows_append_csv(const struct rows *rows, bool with_heading, struct buffer *out)
{
    size_t width = rows->columns.count;
    REQUIRE(width > 0);
    for (size_t i = 0; with_heading && i < width; i++)
        buffer_append_format(out, "%s%c", rows->columns.items[i].name, i + 1 == width ? '\n' : ',');
    for (size_t i = 0; i < rows->cells.count; i++) {
        const char *cell = rows->cells.items[i];
        if (cell != NULL && rows->columns.items[i % width].kind == COLUMN_NUMBER)
            buffer_append_string(out, cell);
        else if (cell != NULL)
            append_text_cell(out, cell);
        buffer_append_byte(out, (i + 1) % width == 0 ? '\n' : ',');
    }
}
