#include "base/rows.h"

#include <string.h>

void rows_deinit(struct rows *rows)
{
    for (size_t i = 0; i < rows->cells.count; i++)
        free(rows->cells.items[i]);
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

const char *rows_find(const struct rows *rows, size_t row, const char *column_name)
{
    size_t column = 0;
    while (column < rows->columns.count && strcmp(rows->columns.items[column].name, column_name) != 0)
        column++;
    REQUIRE(column < rows->columns.count);
    return rows_cell(rows, row, column);
}
