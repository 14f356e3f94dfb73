/* Finds a CSV file's header, which is the first row with the route's columns, and its delimiter, which is the
 * only one that cuts the header. In doubt, it says which setting would settle them. */
#include "message/split/csv_rows.h"

#include "message/unicode.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

enum {
    SAMPLE_BYTES = 128 * 1024,
    SAMPLE_ROWS = 60,
};

/* The first rows, as one delimiter cuts them. */
struct sample {
    const struct split *split;
    struct csv_layout layout;
    size_t row_count, record_count, column_count; /* no columns: no header */
    uint64_t sum_of_names;
    bool has_had_number, is_doubtful;
};

static bool has_number(const struct csv_row *row)
{
    for (size_t i = 0; i < row->ends.count; i++) {
        struct bytes name = csv_name(row, i);
        if (name.size > 0 && isdigit(name.data[name.size > 1 && ispunct(name.data[0])]))
            return true;
    }
    return false;
}

/* What was taken for the header may be a title or a report's parameter, above the true one. */
static void note_record(struct sample *sample, const struct csv_row *row, bool has_columns)
{
    if (sample->split->required.count > 0)
        sample->is_doubtful |= has_columns && (row->follows_empty_row || !has_number(row));
    else if (has_number(row))
        sample->is_doubtful |=
            !sample->has_had_number && sample->record_count > 0 && sample->column_count > 1;
    else if (!sample->has_had_number || sample->split->footer_rows == 0)
        sample->is_doubtful |= row->follows_empty_row && csv_extent(row) > 1;
    sample->is_doubtful |= sample->column_count == 1 && csv_extent(row) > 1;
    sample->has_had_number |= has_number(row);
    bool is_as_wide = sample->record_count++ == 0 || row->ends.count == sample->layout.row_width;
    sample->layout.row_width = is_as_wide ? row->ends.count : 0;
}

static bool note_row(void *context, const struct csv_row *row)
{
    struct sample *sample = context;
    const struct split *split = sample->split;
    if (row->number < sample->layout.header_row || csv_is_rule(row) || ++sample->row_count > SAMPLE_ROWS)
        return true;
    bool is_first = sample->row_count == 1;
    bool has_columns = true;
    for (size_t i = 0; i < split->required.count; i++)
        has_columns &= csv_has_name(row, split->required.items[i]);
    if (sample->column_count > 0 && csv_sum_of_names(row) != sample->sum_of_names)
        note_record(sample, row, has_columns);
    if (sample->column_count > 0 || !has_columns || (!is_first && split->header_row > 0))
        return true;
    sample->layout.header_row = row->number;
    sample->column_count = csv_extent(row);
    sample->sum_of_names = csv_sum_of_names(row);
    bool is_comment = csv_name(row, 0).size > 1 && csv_name(row, 0).data[0] == '#';
    sample->is_doubtful = (is_comment || has_number(row)) && !(is_first && split->required.count > 0);
    return true;
}

bool csv_find_layout(struct splitting *splitting, struct csv_layout *layout)
{
    const struct split *split = splitting->split;
    struct error *error = splitting->error;
    const char stated[] = {layout->delimiter, '\0'};
    struct sample best = {0};
    for (const char *delimiter = stated[0] != '\0' ? stated : ",;\t|"; *delimiter != '\0'; delimiter++) {
        struct sample sample = {split, .layout = {*delimiter, .header_row = layout->header_row}};
        if (!csv_read(splitting, *delimiter, SAMPLE_BYTES, note_row, &sample))
            return false;
        if (sample.column_count > 1 && best.column_count > 1)
            return document_fails(error, "could be cut by more than one delimiter; set split.delimiter");
        best.is_doubtful |= sample.is_doubtful && sample.column_count == best.column_count;
        if (best.split == NULL || sample.column_count > best.column_count)
            best = sample;
    }
    if (best.column_count == 0 && best.row_count > 0)
        return document_fails(error,
                              "has no header with the column \"%s\"%s; check split.columns and group_by, or "
                              "set split.delimiter",
                              split->required.items[0], split->required.count > 1 ? " and the others" : "");
    *layout = best.layout;
    layout->header_row = best.column_count > 0 ? layout->header_row : 0;
    layout->row_width = best.record_count > 1 ? layout->row_width : 0;
    return !best.is_doubtful || split->header_row > 0 ||
           document_fails(error, "may or may not have its header in row %" PRId64 "; set split.header_row%s",
                          layout->header_row,
                          best.column_count == 1 ? ", or split.delimiter if it has one column" : "");
}

/* Whether the label, or its last word, is what spreadsheets call their totals. */
static bool is_totals(const char *label)
{
    static const char words[] = "|total|totals|subtotal|sum|total result|summe|gesamt|gesamtsumme|ergebnis|"
                                "gesamtergebnis|total général|total general|total geral|totale|totaal|totalt|"
                                "totale complessivo|eindtotaal|totalsumma|razem|suma|suma końcowa|celkem|"
                                "zwischensumme|sous-total|toplam|итого|всего|итог|合計|総計|合计|总计|합계|";
    struct bytes name = unicode_trim(bytes_prefix(bytes_of_string(label), strcspn(label, ":(|")));
    char sought[2 * CSV_LABEL_BYTES_MAX + 2] = "|";
    memcpy(sought + 1, name.data, name.size);
    sought[name.size + 1] = '|';
    char *space = strrchr(sought, ' ');
    if (space == NULL || strstr(words, sought) != NULL)
        return strstr(words, sought) != NULL;
    *space = '|';
    return strstr(words, space) != NULL;
}

bool csv_check_footer(struct splitting *splitting, struct buffer *space, const struct csv_row *row,
                      bool is_left_out)
{
    if (row->ends.count == 1 || (splitting->split->knows_footer && splitting->split->footer_rows == 0))
        return true;
    size_t first = 0;
    while (csv_name(row, first).size == 0)
        first++;
    if (is_totals(csv_label(space, row, first)) == is_left_out ||
        (is_left_out && (first > 0 || row->follows_empty_row || csv_extent(row) == 1)))
        return true;
    return document_fails(splitting->error,
                          "seems to have %s on line %" PRId64 "; set split.footer_rows to the number of rows "
                          "to leave out at the end, or to 0 and drop the rest with a filter",
                          is_left_out ? "a record in its footer" : "a row of totals", row->line);
}
