/* Finds a CSV file's layout by three rules, which docs/split.md states for users:
 *
 * 1. The header is the first row that has the route's columns.
 * 2. The delimiter is the only one that cuts the header.
 * 3. If that row may be no header, or a later row may be the true one, the file is refused. */
#include "message/split/csv_rows.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    SAMPLE_BYTES = 128 * 1024,
    SAMPLE_ROWS = 60,
};

/* The first rows, as one delimiter cuts them. */
struct sample {
    const struct split *split;
    struct csv_layout layout;
    size_t row_count;
    size_t widest;       /* the most cells that any row has */
    size_t column_count; /* 0 until the header is found */
    uint64_t sum_of_names;
    size_t record_count;
    size_t width;           /* that all records have, or 0 */
    bool starts_with_words; /* the first record has only words */
    bool is_doubtful;
};

/* Whether the row is no comment, and no cell starts as a number does. */
static bool has_only_words(const struct csv_row *row)
{
    for (size_t i = 0; i < row->ends.count; i++) {
        struct bytes name = csv_name(row, i);
        bool has_sign = name.size > 1 && ispunct(name.data[0]);
        if (name.size > 0 && (isdigit(name.data[has_sign]) || (i == 0 && has_sign && name.data[0] == '#')))
            return false;
    }
    return true;
}

static bool casts_doubt(const struct sample *sample, const struct csv_row *row)
{
    if (sample->column_count == 1)
        return csv_extent(row) > 1;
    if (sample->split->required.count > 0)
        return csv_has_columns(row, sample->split) && (row->follows_empty_row || has_only_words(row));
    return has_only_words(row) ? row->follows_empty_row && csv_extent(row) > 1 : sample->starts_with_words;
}

static bool note_row(void *context, const struct csv_row *row)
{
    struct sample *sample = context;
    const struct split *split = sample->split;
    if (row->number < sample->layout.header_row || csv_is_rule(row) || ++sample->row_count > SAMPLE_ROWS)
        return true;
    sample->widest = row->ends.count > sample->widest ? row->ends.count : sample->widest;
    bool is_first = sample->row_count == 1;
    if (sample->column_count == 0 && csv_has_columns(row, split) && (is_first || split->header_row == 0)) {
        sample->layout.header_row = row->number;
        sample->column_count = csv_extent(row);
        sample->sum_of_names = csv_sum_of_names(row);
        sample->is_doubtful = !has_only_words(row) && !(is_first && split->required.count > 0);
    } else if (sample->column_count > 0 && csv_sum_of_names(row) != sample->sum_of_names) {
        bool is_first_record = sample->record_count++ == 0;
        sample->starts_with_words |= is_first_record && has_only_words(row);
        sample->width = is_first_record || row->ends.count == sample->width ? row->ends.count : 0;
        sample->is_doubtful |= casts_doubt(sample, row);
    }
    return true;
}

/* Returns the delimiter that a first line such as sep=; names, or 0. A spreadsheet may quote that line. */
static char delimiter_of_sep_line(struct reader head)
{
    reader_bytes(&head, head.rest.size > 0 && head.rest.data[0] == '"');
    uint8_t named = bytes_equal_any_case(reader_bytes(&head, 4), "sep=") ? reader_byte(&head) : 0;
    return (char)(isblank(named) || (ispunct(named) && named != '"') ? named : 0);
}

static bool is_in_sample(void *context, const struct csv_row *row)
{
    (void)row;
    return ++*(size_t *)context < SAMPLE_ROWS;
}

/* A sample does not mind a misplaced quote, which swallows the cells behind it and so can hide the header. If
 * the first rows have one, its error replaces the one that was set. */
static bool blame_quote(struct splitting *splitting, char delimiter)
{
    bool is_sound = csv_read(splitting, delimiter, 0, is_in_sample, &(size_t){0});
    (void)is_sound; /* The file is refused either way. */
    return false;
}

bool csv_find_layout(struct splitting *splitting, struct csv_layout *layout)
{
    const struct split *split = splitting->split;
    struct error *error = splitting->error;
    struct reader head = {0};
    if (!decoder_next(&splitting->decoder, &head.rest, error))
        return false;
    char named = delimiter_of_sep_line(head);
    const char stated[] = {(char)(named != 0 ? named : split->delimiter), '\0'};
    int64_t first_row = named != 0 && split->header_row < 2 ? 2 : split->header_row;
    struct sample best = {0};
    struct sample widest = {0};
    for (const char *delimiter = stated[0] != '\0' ? stated : ",;\t|"; *delimiter != '\0'; delimiter++) {
        struct sample sample = {split, .layout = {*delimiter, .header_row = first_row}};
        if (!csv_read(splitting, *delimiter, SAMPLE_BYTES, note_row, &sample))
            return false;
        if (sample.column_count > 1 && best.column_count > 1)
            return document_fails(error, "could be cut by more than one delimiter; set split.delimiter");
        best.is_doubtful |= sample.is_doubtful && sample.column_count == best.column_count;
        if (best.split == NULL || sample.column_count > best.column_count)
            best = sample;
        if (widest.split == NULL || sample.widest > widest.widest)
            widest = sample;
    }
    if (best.column_count == 0 && best.row_count > 0)
        return document_fails(error,
                              "has no header with the column \"%s\"%s; check split.columns and group_by, or "
                              "set split.delimiter",
                              split->required.items[0], split->required.count > 1 ? " and the others" : "") ||
               blame_quote(splitting, widest.layout.delimiter);
    *layout = (struct csv_layout){best.layout.delimiter, best.column_count > 0 ? best.layout.header_row : 0,
                                  best.record_count > 1 ? best.width : 0};
    return !best.is_doubtful || split->header_row > 0 ||
           document_fails(error, "may or may not have its header in row %" PRId64 "; set split.header_row%s",
                          layout->header_row,
                          best.column_count == 1 ? ", or split.delimiter if it has one column" : "") ||
           blame_quote(splitting, (best.column_count > 1 ? best : widest).layout.delimiter);
}
