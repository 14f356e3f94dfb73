#include "cli/findings.h"

#include "cli/output.h"

#include <stdarg.h>
#include <stdio.h>

void findings_init(struct findings *findings, bool as_json)
{
    *findings = (struct findings){.as_json = as_json};
    rows_add_column(&findings->rows, "subject", COLUMN_TEXT);
    rows_add_column(&findings->rows, "route", COLUMN_TEXT);
    rows_add_column(&findings->rows, "part", COLUMN_NUMBER);
    rows_add_column(&findings->rows, "group", COLUMN_TEXT);
    rows_add_column(&findings->rows, "outcome", COLUMN_TEXT);
    rows_add_column(&findings->rows, "detail", COLUMN_TEXT);
}

void findings_finish(struct findings *findings)
{
    if (findings->as_json)
        output_rows(&findings->rows, true);
    rows_deinit(&findings->rows);
}

void findings_add(struct findings *findings, struct finding finding)
{
    if (!findings->as_json)
        return;
    rows_add_take(&findings->rows, string_copy(finding.subject));
    rows_add_take(&findings->rows, string_copy(finding.route));
    rows_add_take(&findings->rows, finding.part == 0 ? NULL : string_format("%zu", finding.part));
    rows_add_take(&findings->rows, string_copy(finding.group));
    rows_add_take(&findings->rows, string_copy(finding.outcome));
    rows_add_take(&findings->rows, string_copy(finding.detail));
}

void findings_tell(const struct findings *findings, const char *format, ...)
{
    if (findings->as_json)
        return;
    va_list arguments;
    va_start(arguments, format);
    (void)vprintf(format, arguments);
    va_end(arguments);
}
