/* Rows are a small table of text, as a query returns it and a command prints it. The table owns its cells,
 * and one thread uses it at a time. */
#pragma once

#include "base/memory.h"

enum column_kind {
    COLUMN_TEXT,
    COLUMN_NUMBER,
    COLUMN_TIME, /* as PostgreSQL writes it: 2026-03-01 14:05:09.25+01 */
    COLUMN_JSON, /* true and false too */
};

struct column {
    char *name;
    enum column_kind kind;
};

/* Starts zeroed. Add the columns, then the cells row by row. */
struct rows {
    ARRAY_OF(struct column) columns;
    ARRAY_OF(char *) cells; /* NULL for null */
};

void rows_deinit(struct rows *rows);
void rows_add_column(struct rows *rows, const char *name, enum column_kind kind);
void rows_add_take(struct rows *rows, char *cell);
size_t rows_count(const struct rows *rows);
/* Returns the cell under a column, which must exist. */
const char *rows_find(const struct rows *rows, size_t row, const char *column_name);
const char *rows_cell(const struct rows *rows, size_t row, size_t column);
