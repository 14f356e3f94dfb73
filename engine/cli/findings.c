#include "cli/findings.h"

#include "cli/output.h"

#include <stdio.h>

void findings_add(struct findings *findings, struct finding finding)
{
    if (!findings->as_json)
        return;
    struct rows *rows = &findings->rows;
    report_text(rows, "subject", finding.subject);
    report_text(rows, "route", finding.route);
    report_cell_take(rows, "part", COLUMN_NUMBER,
                     finding.part == 0 ? NULL : string_format("%zu", finding.part));
    report_text(rows, "group", finding.group);
    report_text(rows, "outcome", finding.outcome);
    report_text(rows, "detail", finding.detail);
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
