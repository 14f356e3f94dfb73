#include "base/rows.h"

void rows_clear(struct rows *rows)
{
    for (size_t i = 0; i < rows->cells.count; i++)
        free(rows->cells.items[i]);
    rows->cells.count = 0;
}

void rows_deinit(struct rows *rows)
{
    rows_clear(rows);
    for (size_t i = 0; i < rows->columns.count; i++)
        free(rows->columns.items[i].name);
    free(rows->columns.items);
    free(rows->cells.items);
    *rows = (struct rows){0};
}

void rows_add_column(struct rows *rows, const char *name, enum column_kind kind)
{
    *ARRAY_PUSH(rows->columns) = (struct column){string_copy(name), kind};
}

void rows_add_take(struct rows *rows, char *cell)
{
    *ARRAY_PUSH(rows->cells) = cell;
}

size_t rows_count(const struct rows *rows)
{
    return rows->columns.count == 0 ? 0 : rows->cells.count / rows->columns.count;
}

const char *rows_cell(const struct rows *rows, size_t row, size_t column)
{
    return rows->cells.items[row * rows->columns.count + column];
}
