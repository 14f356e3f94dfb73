/* Doubts about a CSV file's footer. A row of totals must not go out as a record, and `footer_rows` must not
 * swallow a record of a file that lacks its footer. Nothing here drops a row: it can only refuse the file. */
#pragma once

#include "message/split/csv_rows.h"

/* Starts zeroed, but for the first member. */
struct csv_footer {
    struct splitting *splitting;
    size_t blank_count;  /* of the latest record's cells */
    int64_t totals_line; /* of a row of totals with only notes below it, or 0 */
    bool has_begun;
    struct buffer label;
};

/* For each row that is about to be taken as a record. */
MUST_CHECK bool csv_footer_check_record(struct csv_footer *footer, const struct csv_row *row);
/* For each row that `footer_rows` leaves out. It `fits_table` if it has the header's cells. */
MUST_CHECK bool csv_footer_check_left_out(struct csv_footer *footer, const struct csv_row *row,
                                          bool fits_table);
/* For the end of the file, and for a record that was refused: totals with no key are better named as such. */
MUST_CHECK bool csv_footer_check_end(const struct csv_footer *footer);
