#include "base/rows_text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "spreadsheet/spreadsheet.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

enum {
    SHEET_TEXT_BYTES_MAX = 512 * 1024 * 1024
};

struct csv {
    bool has_heading;
    struct buffer line;
};

static bool write_csv(void *context, const struct rows *rows)
{
    struct csv *csv = context;
    buffer_clear(&csv->line);
    rows_append_csv(rows, !csv->has_heading, &csv->line);
    csv->has_heading = true;
    return fputs(buffer_string(&csv->line), stdout) >= 0;
}

static bool write_json_lines(void *context, const struct rows *rows)
{
    (void)context;
    for (size_t row = 0; row < rows_count(rows); row++)
        output_object(rows, row);
    return !ferror(stdout);
}

static bool add_to_sheet(void *spreadsheet, const struct rows *rows)
{
    return spreadsheet_add(spreadsheet, rows);
}

static bool export_xlsx(struct session *session, const char *view, const struct view_filter *filter,
                        struct error *error)
{
    struct spreadsheet *sheet = NULL;
    bool ok = spreadsheet_open(view, SHEET_TEXT_BYTES_MAX, &sheet, error) &&
              view_export(session, view, filter, add_to_sheet, sheet, error) &&
              spreadsheet_finish(sheet, stdout, error);
    if (sheet != NULL && spreadsheet_is_too_large(sheet))
        error_hint(error,
                   "it holds 1,048,575 rows and 512 MiB of text; add --route or --group, or use jsonl");
    if (ok && spreadsheet_cut_count(sheet) > 0) {
        struct error warning;
        error_set(&warning, "%zu of the cells had over 32,767 characters, and now end with [cut]",
                  spreadsheet_cut_count(sheet));
        error_hint(&warning, "--format jsonl keeps every value whole");
        output_problem("warning", &warning);
    }
    spreadsheet_free(sheet);
    return ok;
}

static bool check_format(const char *format, bool json, struct error *error)
{
    if (strcmp(format, "csv") != 0 && strcmp(format, "jsonl") != 0 && strcmp(format, "xlsx") != 0)
        return error_set(error, "--format: \"%s\" is not csv, jsonl or xlsx", format);
    if (json && strcmp(format, "jsonl") != 0)
        return error_set(error, "--json and --format %s cannot go together", format);
    if (strcmp(format, "xlsx") == 0 && isatty(STDOUT_FILENO)) {
        error_set(error, "a spreadsheet cannot be shown on a terminal");
        return error_hint(error, "send it to a file: siding export --format xlsx > parked.xlsx");
    }
    return true;
}

static bool export(struct invocation *invocation, struct error *error)
{
    const char *view = invocation->operand_count == 0 ? "parked_messages" : invocation->operands[0];
    struct view_filter filter;
    bool json = has_option(invocation, OPTION_JSON);
    const char *format = invocation->options[OPTION_FORMAT];
    if (format == NULL)
        format = json ? "jsonl" : "csv";
    if (!read_filter(invocation, &filter, error) || !check_format(format, json, error))
        return usage_error(invocation, error);
    if (!view_is_exported(view)) {
        error_set(error, "there is no view \"%s\"", view);
        error_hint(error, "export %s", EXPORTED_VIEWS);
        return usage_error(invocation, error);
    }
    struct csv csv = {0};
    rows_fn *write_text = strcmp(format, "csv") == 0 ? write_csv : write_json_lines;
    bool ok = open_views(invocation, filter.route, error) &&
              (strcmp(format, "xlsx") == 0
                   ? export_xlsx(invocation->session, view, &filter, error)
                   : view_export(invocation->session, view, &filter, write_text, &csv, error));
    buffer_deinit(&csv.line);
    return ok;
}

const struct command EXPORT_COMMAND = {
    .name = "export",
    .operands = "[VIEW]",
    .operands_max = 1,
    .options = TAKES(OPTION_DATABASE) | TAKES(OPTION_ROUTE) | TAKES(OPTION_GROUP) | TAKES(OPTION_FORMAT) |
               TAKES(OPTION_JSON),
    .summary = "Write a whole view, by default parked_messages, as CSV, JSON Lines or a spreadsheet.",
    .run = export,
};
