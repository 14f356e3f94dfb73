#include "base/text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "store/views.h"

#include <stdio.h>
#include <string.h>

struct csv {
    bool has_heading;
    struct buffer cell;
    struct buffer line;
};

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
static void append_text_cell(struct csv *csv, const char *text)
{
    buffer_clear(&csv->cell);
    text_append_for_terminal(&csv->cell, bytes_of_string(text));
    buffer_append_byte(&csv->line, '"');
    bool at_start = true;
    for (const char *at = buffer_string(&csv->cell); *at != '\0'; at++) {
        if (at_start && starts_formula(at))
            buffer_append_byte(&csv->line, '\'');
        if (*at == '"')
            buffer_append_byte(&csv->line, '"');
        buffer_append_byte(&csv->line, (uint8_t)*at);
        at_start = *at == ';' || *at == '\n' || (at_start && strchr(" \t\"", *at) != NULL);
    }
    buffer_append_byte(&csv->line, '"');
}

static bool write_csv(void *context, const struct rows *rows)
{
    struct csv *csv = context;
    size_t width = rows->columns.count;
    REQUIRE(width > 0);
    buffer_clear(&csv->line);
    for (size_t i = 0; !csv->has_heading && i < width; i++)
        buffer_append_format(&csv->line, "%s%c", rows->columns.items[i].name, i + 1 == width ? '\n' : ',');
    csv->has_heading = true;
    for (size_t i = 0; i < rows->cells.count; i++) {
        const char *cell = rows->cells.items[i];
        if (cell != NULL && rows->columns.items[i % width].kind == COLUMN_NUMBER)
            buffer_append_string(&csv->line, cell);
        else if (cell != NULL)
            append_text_cell(csv, cell);
        buffer_append_byte(&csv->line, (i + 1) % width == 0 ? '\n' : ',');
    }
    return fputs(buffer_string(&csv->line), stdout) >= 0;
}

static bool write_json_lines(void *context, const struct rows *rows)
{
    (void)context;
    for (size_t row = 0; row < rows_count(rows); row++) {
        output_object(rows, row);
        putchar('\n');
    }
    return !ferror(stdout);
}

static bool read_format(const struct invocation *invocation, bool *is_csv, struct error *error)
{
    const char *format = invocation->options[OPTION_FORMAT];
    bool json = has_option(invocation, OPTION_JSON);
    *is_csv = format == NULL ? !json : strcmp(format, "csv") == 0;
    if (format != NULL && !*is_csv && strcmp(format, "jsonl") != 0)
        return error_set(error, "--format: \"%s\" is not csv or jsonl", format);
    return !(*is_csv && json) || error_set(error, "--json and --format csv cannot go together");
}

static bool export(struct invocation *invocation, struct error *error)
{
    const char *view = invocation->operand_count == 0 ? "parked_messages" : invocation->operands[0];
    struct view_filter filter;
    bool is_csv = true;
    if (!read_filter(invocation, &filter, error) || !read_format(invocation, &is_csv, error))
        return usage_error(invocation, error);
    if (!view_is_exported(view)) {
        error_set(error, "there is no view \"%s\"", view);
        error_hint(error, "export %s", EXPORTED_VIEWS);
        return usage_error(invocation, error);
    }
    struct session *session = NULL;
    struct csv csv = {0};
    bool ok = open_views(invocation, filter.route, &session, error) &&
              view_export(session, view, &filter, is_csv ? write_csv : write_json_lines, &csv, error);
    session_free(session);
    buffer_deinit(&csv.cell);
    buffer_deinit(&csv.line);
    return ok;
}

const struct command EXPORT_COMMAND = {
    .name = "export",
    .operands = "[VIEW]",
    .operands_max = 1,
    .options = TAKES(OPTION_DATABASE) | TAKES(OPTION_ROUTE) | TAKES(OPTION_GROUP) | TAKES(OPTION_FORMAT) |
               TAKES(OPTION_JSON),
    .summary = "Write a whole view, by default parked_messages, as CSV or JSON Lines.",
    .run = export,
};
