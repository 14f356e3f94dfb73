#include "message/split/csv_footer.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

/* What spreadsheets and reports call their totals. Each may also follow a name, as in "North Total". */
static const char TOTALS[] =
    "|total|totals|subtotal|sum|total result|summe|gesamt|gesamtsumme|zwischensumme|ergebnis|gesamtergebnis|"
    "total général|sous-total|total general|total geral|totale|totale complessivo|totaal|eindtotaal|"
    "totalsumma|totalt|razem|suma|suma końcowa|celkem|toplam|итого|всего|общий "
    "итог|合計|総計|合计|总计|합계|";
/* What else a trailer may start with. */
static const char TRAILERS[] = "|trailer|trl|footer|end|eof|count|rows|records|";

static bool is_among(const char *words, struct bytes word)
{
    char sought[CSV_LABEL_BYTES_MAX + 2] = "|";
    if (word.size == 0 || word.size > CSV_LABEL_BYTES_MAX)
        return false;
    memcpy(sought + 1, word.data, word.size);
    sought[word.size + 1] = '|';
    return memmem(words, strlen(words), sought, word.size + 2) != NULL;
}

/* The first cell that is not blank, in lower case and without a remark. It is valid until the next call. */
static struct bytes label_of(struct csv_footer *footer, const struct csv_row *row)
{
    size_t first = 0;
    while (csv_name(row, first).size == 0)
        first++;
    const char *label = csv_label(&footer->label, row, first);
    return text_trim(bytes_prefix(bytes_of_string(label), strcspn(label, ":(|")));
}

static bool follows_a_name(struct bytes label)
{
    const uint8_t *space = label.size == 0 ? NULL : memrchr(label.data, ' ', label.size);
    return space != NULL &&
           is_among(TOTALS, (struct bytes){space + 1, label.size - (size_t)(space + 1 - label.data)});
}

static size_t count_blanks(const struct csv_row *row)
{
    size_t count = 0;
    for (size_t i = 0; i < row->ends.count; i++)
        count += csv_cell(row, i).size == 0;
    return count;
}

bool csv_footer_check_record(struct csv_footer *footer, const struct csv_row *row)
{
    const struct split *split = footer->splitting->split;
    if (split->knows_footer && split->footer_rows == 0)
        return true;
    struct bytes label = label_of(footer, row);
    size_t blank_count = count_blanks(row);
    bool is_subtotal = follows_a_name(label);
    bool is_totals = is_subtotal || is_among(TOTALS, label);
    /* A customer may be called Total, so within the table the word alone is not enough. */
    if (split->knows_footer && is_totals && (is_subtotal || blank_count > footer->blank_count))
        return document_fails(footer->splitting->error,
                              "seems to have a row of totals above its footer, on line %" PRId64
                              "; raise split.footer_rows, or set it to 0 and drop such rows with a filter",
                              row->line);
    bool is_note = blank_count + 1 == row->ends.count;
    if (!split->knows_footer && (is_totals || !is_note))
        footer->totals_line = is_totals ? row->line : 0;
    footer->blank_count = blank_count;
    return true;
}

bool csv_footer_check_left_out(struct csv_footer *footer, const struct csv_row *row, bool fits_table)
{
    bool is_first = !footer->has_begun;
    footer->has_begun = true;
    if (!is_first || !fits_table || row->follows_empty_row || count_blanks(row) > footer->blank_count)
        return true;
    struct bytes label = label_of(footer, row);
    return is_among(TOTALS, label) || is_among(TRAILERS, label) || follows_a_name(label) ||
           document_fails(footer->splitting->error,
                          "seems to have a record on line %" PRId64
                          ", which split.footer_rows would leave out; set that to 0, and drop the footer "
                          "with a filter",
                          row->line);
}

bool csv_footer_check_end(const struct csv_footer *footer)
{
    return footer->totals_line == 0 ||
           document_fails(
               footer->splitting->error,
               "seems to end in a row of totals, on line %" PRId64
               "; set split.footer_rows to the number of rows from there on, or to 0 if that is a record",
               footer->totals_line);
}
