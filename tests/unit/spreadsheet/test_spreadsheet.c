#include "unit.h"

#include "spreadsheet/spreadsheet.h"

/* Returns how many copies of the row the sheet has taken. */
static size_t fill(const char *cell, size_t text_bytes_max)
{
    struct rows rows = {0};
    rows_add_column(&rows, "key", COLUMN_TEXT);
    rows_add_take(&rows, string_copy(cell));
    struct spreadsheet *sheet = NULL;
    struct error error;
    assert_true(spreadsheet_open("test", text_bytes_max, &sheet, &error));
    size_t count = 0;
    while (spreadsheet_add(sheet, &rows))
        count++;
    assert_true(spreadsheet_is_too_large(sheet));
    assert_false(spreadsheet_finish(sheet, stdout, &error));
    spreadsheet_free(sheet);
    rows_deinit(&rows);
    return count;
}

TEST(too_much_is_refused_and_never_cut_short)
{
    assert_int_equal(fill("0123456789", 100), 10);
    assert_int_equal(fill(NULL, 100), 1048575);
}
