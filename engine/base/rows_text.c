#include "base/rows_text.h"

#include "base/json.h"
#include "base/text.h"

#include <string.h>

/* RFC 3339 wants a T before the time, and minutes in the offset. */
static void write_time(struct json *json, const char *name, const char *time)
{
    const char *space = strchr(time, ' ');
    size_t size = strlen(time);
    bool has_other_date_style = space == NULL || size < 5 || time[4] != '-';
    char *text = has_other_date_style ? string_copy(time)
                                      : string_format("%.*sT%s%s", (int)(space - time), time, space + 1,
                                                      time[size - 3] == ':' ? "" : ":00");
    json_string(json, name, text);
    free(text);
}

/* PostgreSQL leaves some control characters in its JSON unescaped. */
static void write_json(struct json *json, const char *name, const char *cell)
{
    struct buffer escaped = {0};
    text_append_json_source(&escaped, bytes_of_string(cell));
    json_verbatim(json, name, buffer_bytes(&escaped));
    buffer_deinit(&escaped);
}

void rows_append_json_object(const struct rows *rows, size_t row, struct buffer *out)
{
    struct json json = json_open_object(out);
    for (size_t i = 0; i < rows->columns.count; i++) {
        const struct column *column = &rows->columns.items[i];
        const char *cell = rows_cell(rows, row, i);
        if (cell == NULL || column->kind == COLUMN_TEXT)
            json_string(&json, column->name, cell);
        else if (column->kind == COLUMN_TIME)
            write_time(&json, column->name, cell);
        else
            write_json(&json, column->name, cell);
    }
    json_close(&json);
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
