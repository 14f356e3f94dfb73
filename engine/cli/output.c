#include "cli/output.h"

#include "base/json.h"
#include "base/rows_text.h"
#include "base/text.h"
#include "cli/keys.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

/* A table cuts a cell here. */
enum {
    CELL_BYTES_MAX = 180
};

void report_cell_take(struct rows *report, const char *name, enum column_kind kind, char *cell)
{
    bool is_first_row = report->cells.count == report->columns.count &&
                        (report->columns.count == 0 || strcmp(name, report->columns.items[0].name) != 0);
    if (is_first_row)
        rows_add_column(report, name, kind);
    rows_add_take(report, cell);
}

void report_text(struct rows *report, const char *name, const char *text)
{
    report_cell_take(report, name, COLUMN_TEXT, string_copy(text));
}

void report_number(struct rows *report, const char *name, int64_t number)
{
    report_cell_take(report, name, COLUMN_NUMBER, string_format("%" PRId64, number));
}

static void print_line_take(struct buffer *line)
{
    puts(buffer_string(line));
    buffer_deinit(line);
}

void output_object(const struct rows *rows, size_t row)
{
    struct buffer line = {0};
    rows_append_json_object(rows, row, &line);
    print_line_take(&line);
}

/* Fills the array that `json` has open in `out`, and closes it. Each row is printed at once, on a line of its
 * own. */
static void print_array(struct json *json, struct buffer *out, const struct rows *rows)
{
    struct buffer line = {0};
    for (size_t row = 0; row < rows_count(rows); row++, buffer_clear(&line)) {
        buffer_append_string(&line, "\n  ");
        rows_append_json_object(rows, row, &line);
        json_verbatim(json, NULL, buffer_bytes(&line));
        (void)fputs(buffer_string(out), stdout);
        buffer_clear(out);
    }
    buffer_append_string(out, rows_count(rows) > 0 ? "\n" : "");
    json_close(json);
    buffer_deinit(&line);
}

void output_group_as_json(const struct rows *group, const struct rows *messages)
{
    struct buffer object = {0};
    struct buffer out = {0};
    struct json json = json_open_object(&out);
    rows_append_json_object(group, 0, &object);
    json_verbatim(&json, "group", buffer_bytes(&object));
    json_array(&json, "messages");
    print_array(&json, &out, messages);
    json_close(&json);
    print_line_take(&out);
    buffer_deinit(&object);
}

static size_t width_of(struct bytes text)
{
    size_t width = 0;
    mbstate_t state = {0};
    for (struct reader rest = {.rest = text}; rest.rest.size > 0;) {
        struct bytes character = reader_bytes(&rest, text_character_size(rest.rest));
        wchar_t wide = 0;
        bool known = mbrtowc(&wide, (const char *)character.data, character.size, &state) == character.size;
        width += known && wcwidth(wide) >= 0 ? (size_t)wcwidth(wide) : 1;
    }
    return width;
}

/* In the table of hot spots, a name follows its finding. */
static bool has_keys(const struct rows *rows, size_t column)
{
    return strcmp(rows->columns.items[column].name, "group_key") == 0 ||
           (column > 0 && strcmp(rows->columns.items[column - 1].name, "finding") == 0);
}

/* Line 0 is the heading. */
static void render_cell(struct buffer *out, const struct rows *rows, size_t line, size_t column,
                        size_t bytes_max)
{
    const char *cell = line == 0 ? rows->columns.items[column].name : rows_cell(rows, line - 1, column);
    struct bytes whole = bytes_of_string(cell == NULL ? "-" : cell);
    buffer_clear(out);
    const char *fraction =
        cell != NULL && rows->columns.items[column].kind == COLUMN_TIME ? strchr(cell, '.') : NULL;
    if (fraction != NULL) {
        buffer_append_format(out, "%.*s%s", (int)(fraction - cell), cell,
                             fraction + strspn(fraction, ".0123456789"));
        return;
    }
    if (cell != NULL && has_keys(rows, column)) {
        key_append_for_shell(out, cell, bytes_max);
        return;
    }
    text_append_line(out, text_prefix(whole, bytes_max));
    if (whole.size > bytes_max)
        buffer_append_string(out, "...");
}

/* People copy a reason into a command, so it is never cut. SQL has already bounded its length. */
static size_t bytes_max_of(const struct rows *rows, size_t column)
{
    return strcmp(rows->columns.items[column].name, "reason") == 0 ? SIZE_MAX : CELL_BYTES_MAX;
}

static void print_table(const struct rows *rows)
{
    struct buffer cell = {0};
    size_t *widths = memory_zeroed(rows->columns.count, sizeof *widths);
    for (size_t line = 0; line <= rows_count(rows); line++) {
        for (size_t column = 0; column < rows->columns.count; column++) {
            render_cell(&cell, rows, line, column, bytes_max_of(rows, column));
            size_t width = width_of(buffer_bytes(&cell));
            widths[column] = width > widths[column] ? width : widths[column];
        }
    }
    for (size_t line = 0; line <= rows_count(rows); line++) {
        for (size_t column = 0; column < rows->columns.count; column++) {
            render_cell(&cell, rows, line, column, bytes_max_of(rows, column));
            int padding = (int)(widths[column] - width_of(buffer_bytes(&cell)));
            bool right = rows->columns.items[column].kind == COLUMN_NUMBER;
            bool last = column + 1 == rows->columns.count;
            printf("%*s%s%*s%s", right ? padding : 0, "", buffer_string(&cell), right || last ? 0 : padding,
                   "", last ? "\n" : "  ");
        }
    }
    free(widths);
    buffer_deinit(&cell);
}

void output_rows(const struct rows *rows, bool as_json)
{
    if (!as_json) {
        print_table(rows);
        return;
    }
    struct buffer out = {0};
    struct json json = json_open_array(&out);
    print_array(&json, &out, rows);
    print_line_take(&out);
}

void output_record(const struct rows *rows, const char *whole, const char *left_out)
{
    struct buffer text = {0};
    for (size_t column = 0; column < rows->columns.count; column++) {
        const char *name = rows->columns.items[column].name;
        if (strcmp(name, whole) == 0 || strcmp(name, left_out) == 0)
            continue;
        render_cell(&text, rows, 1, column, SIZE_MAX);
        printf("%-16s %s\n", name, buffer_string(&text));
    }
    buffer_clear(&text);
    text_append_for_terminal(&text, bytes_of_string(rows_find(rows, 0, whole)));
    if (text.size > 0)
        printf("%s:\n%s\n", whole, buffer_string(&text));
    buffer_deinit(&text);
}

void output_done(const char *done, const char *count, bool as_json)
{
    if (!as_json) {
        printf("%s%s%s\n", done, count == NULL ? "" : ": ", count == NULL ? "" : count);
        return;
    }
    struct buffer line = {0};
    struct json json = json_open_object(&line);
    json_string(&json, "done", done);
    json_verbatim(&json, "count", bytes_of_string(count == NULL ? "1" : count));
    json_close(&json);
    print_line_take(&line);
}

void output_if_cut_short(const struct rows *rows, int64_t limit)
{
    if (limit == 0 || rows_count(rows) < (size_t)limit)
        return;
    struct error note;
    error_set(&note, "there may be more than these %zu rows; raise --limit, or use siding export",
              rows_count(rows));
    output_problem("note", &note);
}

static void print_labelled(const char *label, const char *text)
{
    struct buffer line = {0};
    text_append_line(&line, bytes_of_string(text));
    (void)fprintf(stderr, "%s: %s\n", label, buffer_string(&line));
    buffer_deinit(&line);
}

void output_problem(const char *label, const struct error *problem)
{
    (void)fflush(stdout);
    print_labelled(label, problem->message);
    if (problem->hint[0] != '\0')
        print_labelled("hint", problem->hint);
}

bool output_flush(struct error *error)
{
    return (fflush(stdout) == 0 && !ferror(stdout)) || error_set(error, "cannot write to standard output");
}
