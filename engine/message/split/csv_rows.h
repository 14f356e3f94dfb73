/* The rows of a CSV file, and where its table starts. */
#pragma once

#include "message/split/formats.h"

struct csv_row {
    int64_t number; /* from 1, as a spreadsheet counts */
    ARRAY_OF(size_t) ends;
    struct buffer text;
};

struct bytes csv_cell(const struct csv_row *row, size_t index);
/* The cell without the white space around it. */
struct bytes csv_name(const struct csv_row *row, size_t index);
/* The number of cells up to the last that is not blank. */
size_t csv_extent(const struct csv_row *row);
/* Whether two names are the same but for their case. */
bool csv_names_match(struct bytes name, const char *other);
void csv_append_lower_case(struct buffer *out, struct bytes name);

typedef bool csv_row_fn(void *context, const struct csv_row *row);

/* Reads from the start, and passes on the rows that are not blank. With a `sample_bytes` above 0 it stops
 * after about that many. */
MUST_CHECK bool csv_read(struct splitting *splitting, char delimiter, size_t sample_bytes, csv_row_fn *take,
                         void *context);

struct csv_layout {
    char delimiter;
    int64_t header_row; /* 0: no row was found */
};

/* csv_layout.c */
MUST_CHECK bool csv_find_layout(struct splitting *splitting, struct csv_layout *layout);
