/* Each row of a CSV file as a JSON object of strings. */
#include "message/split/csv_rows.h"

#include "base/text.h"
#include "message/unicode.h"

#include <inttypes.h>
#include <string.h>

struct csv {
    struct splitting *splitting;
    struct csv_layout layout;
    ARRAY_OF(char *) names;    /* each as JSON, with its colon */
    ARRAY_OF(char *) headings; /* the same as they were typed, in lower case */
    uint64_t sum_of_headings;
    size_t header_width; /* with the empty cells at its end */
    int64_t last_row;    /* above the footer */
    struct buffer label;
    struct buffer object;
};

static char *name_of(const struct split *split, struct bytes typed, size_t index)
{
    struct buffer name = {0};
    for (size_t i = 0; i < split->spellings.count && name.size == 0; i++) {
        if (csv_names_match(typed, split->spellings.items[i]))
            buffer_append_string(&name, split->spellings.items[i]);
    }
    if (name.size == 0)
        csv_append_lower_case(&name, typed);
    if (name.size == 0)
        buffer_append_format(&name, "column %zu", index + 1);
    struct buffer json = {0};
    text_append_json(&json, buffer_bytes(&name));
    buffer_append_byte(&json, ':');
    buffer_deinit(&name);
    return (char *)json.data;
}

/* A header with nothing below it is an empty batch, which would hide a text that is no table at all. */
static bool check_is_header(struct csv *csv, const struct csv_row *row)
{
    if (csv_label(&csv->label, row, 0)[0] == '<' && strchr(buffer_string(&row->text), '>') != NULL &&
        row->ends.count == 1)
        return document_fails(csv->splitting->error, "is a web page or XML, not CSV");
    bool has_digit = strpbrk(buffer_string(&row->text), "0123456789") != NULL;
    return !(row->is_unended && has_digit && csv->splitting->split->header_row == 0) ||
           document_fails(csv->splitting->error,
                          "is one line, which may have lost its line ends, as by curl -d in place of "
                          "--data-binary; if it is only a header, set split.header_row");
}

static bool take_header(struct csv *csv, const struct csv_row *row)
{
    csv->sum_of_headings = csv_sum_of_names(row);
    csv->header_width = row->ends.count;
    for (size_t i = 0, extent = csv_extent(row); i < extent; i++) {
        *ARRAY_PUSH(csv->headings) = string_copy(csv_label(&csv->label, row, i));
        *ARRAY_PUSH(csv->names) = name_of(csv->splitting->split, csv_name(row, i), i);
        for (size_t j = 0; j < i; j++) {
            if (strcmp(csv->names.items[i], csv->names.items[j]) == 0)
                return document_fails(csv->splitting->error,
                                      "has the same name for columns %zu and %zu; rename one", j + 1, i + 1);
        }
    }
    return true;
}

enum likeness {
    UNLIKE_HEADER,
    SAME_HEADER,
    REORDERED_HEADER
};

static enum likeness compare_with_header(struct csv *csv, const struct csv_row *row)
{
    size_t count = csv->headings.count;
    const char *first = csv_label(&csv->label, row, 0);
    bool starts_with_heading = false;
    for (size_t i = 0; i < count; i++)
        starts_with_heading |= strcmp(first, csv->headings.items[i]) == 0;
    if (!starts_with_heading || csv_extent(row) != count || csv_sum_of_names(row) != csv->sum_of_headings)
        return UNLIKE_HEADER;
    for (size_t i = 0; i < count; i++) {
        if (strcmp(csv_label(&csv->label, row, i), csv->headings.items[i]) != 0)
            return REORDERED_HEADER;
    }
    return SAME_HEADER;
}

/* An empty cell too many may be what a stray delimiter has pushed out of the table. It is harmless only if
 * the header or the other rows have it too. */
static bool is_ragged(const struct csv *csv, const struct csv_row *row)
{
    size_t width = row->ends.count;
    return width < csv->names.count || csv_extent(row) > csv->names.count ||
           (width > csv->header_width && width != csv->layout.row_width);
}

/* Such quotes were meant to enclose the value, and would become part of it. */
static bool has_space_before_quote(const struct csv_row *row)
{
    for (size_t i = 0; i < row->ends.count; i++) {
        struct bytes cell = csv_cell(row, i);
        if (cell.size <= 2 || (cell.data[0] > ' ' && cell.data[0] < 0x80))
            continue;
        struct bytes value = unicode_trim(cell);
        if (value.size >= 2 && value.data != cell.data && value.data[0] == '"' &&
            value.data[value.size - 1] == '"')
            return true;
    }
    return false;
}

/* Whether the label is, or ends in, what spreadsheets call their totals. */
static bool is_totals(const char *label)
{
    static const char words[] = "total|totals|subtotal|sum|total result|summe|gesamt|gesamtsumme|ergebnis|"
                                "gesamtergebnis|total général|total general|total geral|totale|totaal|totalt|"
                                "totale complessivo|eindtotaal|totalsumma|razem|suma|suma końcowa|celkem|"
                                "zwischensumme|sous-total|toplam|итого|всего|итог|合計|総計|合计|总计|합계|";
    struct bytes name = unicode_trim(bytes_prefix(bytes_of_string(label), strcspn(label, ":(|")));
    for (const char *word = words, *end; (end = strchr(word, '|')) != NULL; word = end + 1) {
        size_t start = name.size - (size_t)(end - word);
        if (start <= name.size && (start == 0 || name.data[start - 1] == ' ') &&
            memcmp(name.data + start, word, name.size - start) == 0)
            return true;
    }
    return false;
}

/* Refuses totals that would be sent, and a record that `footer_rows` leaves out. */
static bool check_footer(struct csv *csv, const struct csv_row *row, bool is_left_out)
{
    const struct split *split = csv->splitting->split;
    if (row->ends.count == 1 || (split->knows_footer && split->footer_rows == 0))
        return true;
    size_t first = 0;
    while (csv_name(row, first).size == 0)
        first++;
    if (is_totals(csv_label(&csv->label, row, first)) == is_left_out ||
        (is_left_out && (first > 0 || row->follows_empty_row || csv_extent(row) == 1)))
        return true;
    return document_fails(csv->splitting->error,
                          "seems to have %s on line %" PRId64 "; set split.footer_rows to the number of rows "
                          "to leave out at the end, or to 0 and drop the rest with a filter",
                          is_left_out ? "a record in its footer" : "a row of totals", row->line);
}

/* These bytes go into the record's idempotency key, so they must stay as they are, and no JSON writer is
 * used. */
static void write_object(struct csv *csv, const struct csv_row *row)
{
    size_t extent = csv_extent(row);
    size_t count = row->ends.count < csv->names.count ? row->ends.count : csv->names.count;
    count = extent > count ? extent : count;
    buffer_clear(&csv->object);
    for (size_t i = 0; i < count; i++) {
        buffer_append_byte(&csv->object, i == 0 ? '{' : ',');
        if (i < csv->names.count)
            buffer_append_string(&csv->object, csv->names.items[i]);
        else
            buffer_append_format(&csv->object, "\"column %zu\":", i + 1);
        text_append_json(&csv->object, csv_cell(row, i));
    }
    buffer_append_byte(&csv->object, '}');
}

static bool take_row(void *context, const struct csv_row *row)
{
    struct csv *csv = context;
    struct splitting *splitting = csv->splitting;
    if (csv->layout.header_row == 0)
        return document_fails(splitting->error,
                              "has no header where one is expected; check split.header_row");
    if (row->number <= csv->layout.header_row)
        return row->number < csv->layout.header_row || (check_is_header(csv, row) && take_header(csv, row));
    if (csv_is_rule(row))
        return true;
    if (row->number > csv->last_row)
        return is_ragged(csv, row) || check_footer(csv, row, true);

    enum likeness likeness = compare_with_header(csv, row);
    if (likeness == REORDERED_HEADER)
        return document_fails(splitting->error,
                              "has its columns in another order from line %" PRId64
                              " on; send each table by itself",
                              row->line);
    if (likeness == SAME_HEADER && csv->names.count > 1)
        return true;

    if (!check_footer(csv, row, false))
        return false;

    char *fault = NULL;
    if (likeness == SAME_HEADER)
        fault = string_format("row %" PRId64 " may be a value or a repeated header", row->number);
    else if (is_ragged(csv, row))
        fault = string_format("row %" PRId64 " has %zu cells, and the header %zu", row->number,
                              row->ends.count, csv->names.count);
    else if (has_space_before_quote(row))
        fault = string_format("row %" PRId64 " has a space before an opening quote", row->number);
    write_object(csv, row);
    bool ok = splitting_take(splitting, buffer_bytes(&csv->object), row->line, fault);
    free(fault);
    return ok;
}

static bool note_last_row(void *context, const struct csv_row *row)
{
    struct csv *csv = context;
    csv->last_row = row->number - csv->splitting->split->footer_rows;
    return true;
}

bool split_csv(struct splitting *splitting)
{
    struct csv csv = {.splitting = splitting, .last_row = INT64_MAX};
    bool ok = csv_find_layout(splitting, &csv.layout) &&
              (splitting->split->footer_rows == 0 ||
               csv_read(splitting, csv.layout.delimiter, 0, note_last_row, &csv)) &&
              csv_read(splitting, csv.layout.delimiter, 0, take_row, &csv);
    for (size_t i = 0; i < csv.names.count; i++) {
        free(csv.names.items[i]);
        free(csv.headings.items[i]);
    }
    free((void *)csv.names.items);
    free((void *)csv.headings.items);
    buffer_deinit(&csv.label);
    buffer_deinit(&csv.object);
    return ok;
}
