#include "base/rows_text.h"
#include "cli/command.h"
#include "cli/output.h"
#include "store/views.h"

#include <stdio.h>
#include <string.h>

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
