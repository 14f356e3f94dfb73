/* Reads a CSV file row by row with libcsv, and finds where its table starts. A row belongs to the reader, and
 * is valid only while it is being passed on. Any thread may read. */
#pragma once

#include "message/split/formats.h"

struct csv_row {
    int64_t number; /* from 1, as a spreadsheet counts */
    int64_t line;   /* on which it starts, as an editor counts */
    bool follows_empty_row;
    bool is_unended; /* it is the last, and has no line end */
    ARRAY_OF(size_t) ends;
    struct buffer text;
};

struct bytes csv_cell(const struct csv_row *row, size_t index);
/* The cell without the white space, invisible characters and quotes around it. */
struct bytes csv_name(const struct csv_row *row, size_t index);
/* The number of cells up to the last that is not blank. */
size_t csv_extent(const struct csv_row *row);
/* Whether the row is only a line drawn with dashes or equals signs. */
bool csv_is_rule(const struct csv_row *row);
/* Whether two names are the same but for their case. */
bool csv_names_match(struct bytes name, const char *other);
/* Whether the row names all the columns that the route requires. */
bool csv_has_columns(const struct csv_row *row, const struct split *split);
void csv_append_lower_case(struct buffer *out, struct bytes name);
/* The start of the cell's name, in lower case. It is written to `space`, in place of what was there. */
const char *csv_label(struct buffer *space, const struct csv_row *row, size_t index);
/* The same for two rows that have the same names in any order. */
uint64_t csv_sum_of_names(const struct csv_row *row);

typedef bool csv_row_fn(void *context, const struct csv_row *row);

/* Reads from the start, and passes on the rows that are not blank. With a `sample_bytes` above 0 it stops
 * after about that many, and does not mind misplaced quotes, since the delimiter may be the wrong one. */
MUST_CHECK bool csv_read(struct splitting *splitting, char delimiter, size_t sample_bytes, csv_row_fn *take,
                         void *context);

struct csv_layout {
    char delimiter;
    int64_t header_row; /* 0: no row was found */
    size_t row_width;   /* the number of cells that the first records all have, or 0 */
};

/* Takes the layout from a first line such as sep=; or from the route, and finds what those leave open. */
MUST_CHECK bool csv_find_layout(struct splitting *splitting, struct csv_layout *layout);
