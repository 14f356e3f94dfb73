/* Finds a CSV file's delimiter and header in its first rows, or says which setting would settle them. */
#include "message/split/csv_rows.h"

#include <ctype.h>
#include <inttypes.h>

enum {
    SAMPLE_BYTES = 128 * 1024,
    SAMPLE_ROWS = 60,
    TITLE_ROWS_MAX = 30,
};

struct shape {
    int64_t number, line;
    size_t width, extent;
    struct digest names;
    bool follows_empty_row, has_required, has_number;
    bool is_heading; /* it has no number and no gap, and is no comment */
};

/* The first rows, as one delimiter cuts them. */
struct sample {
    const struct split *split;
    char delimiter;
    int64_t first_row;
    struct shape rows[SAMPLE_ROWS];
    size_t count;
    const struct shape *header; /* NULL: none */
    size_t row_width;
    int fitness;
    int64_t doubtful_line; /* the header's, if that is in doubt */
};

static bool note_row(void *context, const struct csv_row *row)
{
    struct sample *sample = context;
    if (sample->count == SAMPLE_ROWS || row->number < sample->first_row || csv_is_rule(row))
        return true;
    struct shape *shape = &sample->rows[sample->count++];
    *shape = (struct shape){row->number,
                            row->line,
                            row->ends.count,
                            csv_extent(row),
                            .follows_empty_row = row->follows_empty_row,
                            .has_required = true};
    struct buffer names = {0};
    shape->is_heading = csv_name(row, 0).size < 2 || csv_name(row, 0).data[0] != '#';
    for (size_t i = 0; i < shape->extent; i++) {
        struct bytes name = csv_name(row, i);
        shape->has_number |= name.size > 0 && isdigit(name.data[name.size > 1 && ispunct(name.data[0])]);
        shape->is_heading &= name.size > 0 && !shape->has_number;
        csv_append_lower_case(&names, name);
    }
    shape->names = digest_of(buffer_bytes(&names));
    buffer_deinit(&names);
    for (size_t i = 0; i < sample->split->required.count; i++)
        shape->has_required &= csv_has_name(row, sample->split->required.items[i]);
    return true;
}

/* Where no column is named, only an empty row can set a title off, and two rows of several cells are no title
 * but a table. */
static const struct shape *find_header(const struct sample *sample)
{
    const struct shape *header = NULL;
    bool is_named = sample->split->required.count > 0;
    size_t widest = 0;
    size_t wide_count = 0;
    for (size_t i = 0; i < sample->count && i < (sample->split->header_row > 0 ? 1 : TITLE_ROWS_MAX); i++) {
        const struct shape *row = &sample->rows[i];
        bool is_under_title =
            row->follows_empty_row && row->is_heading && row->extent > widest && wide_count < 2;
        if (is_named ? header == NULL && row->has_required : header == NULL || is_under_title)
            header = row;
        widest = row->extent > widest ? row->extent : widest;
        wide_count += row->extent > 1;
    }
    return header;
}

/* The header is in doubt if it looks like something else, or if a later row looks as much like a header. */
static void judge(struct sample *sample)
{
    const struct shape *header = sample->header;
    const struct shape *end = sample->rows + sample->count;
    int64_t last_row = sample->count < SAMPLE_ROWS ? end[-1].number - sample->split->footer_rows : INT64_MAX;
    bool is_named = sample->split->required.count > 0;
    bool is_doubtful = is_named ? header != sample->rows && header->has_number : !header->is_heading;
    bool has_had_number = false;
    size_t count = 0;
    for (const struct shape *row = header + 1; row < end && row->number <= last_row; row++) {
        if (bytes_equal(digest_bytes(&row->names), digest_bytes(&header->names)))
            continue;
        has_had_number |= row->has_number;
        bool tops_numbers = !has_had_number && row + 1 < end && row[1].has_number;
        if (is_named)
            is_doubtful |= row->has_required && (row->is_heading || row->follows_empty_row);
        else
            is_doubtful |=
                (row->extent > 1 && (tops_numbers || (row->is_heading && row->follows_empty_row))) ||
                (row->extent > header->extent && (count == 0 || header->extent == 1));
        sample->row_width = count++ == 0 || row->width == sample->row_width ? row->width : 0;
    }
    sample->doubtful_line = is_doubtful && sample->split->header_row == 0 ? header->line : 0;
    sample->fitness = header->width == 1 ? 1 : 2 + (count == 0 || sample->row_width == header->width);
    sample->row_width = count > 1 ? sample->row_width : 0;
}

static bool choose(struct splitting *splitting, const struct sample *samples, size_t count,
                   struct csv_layout *layout)
{
    const struct split *split = splitting->split;
    const struct sample *best = &samples[0];
    for (size_t i = 1; i < count; i++)
        best = samples[i].fitness > best->fitness ? &samples[i] : best;
    if (best->header == NULL && best->count > 0)
        return document_fails(splitting->error,
                              "has no header with the column \"%s\"%s; check split.columns and group_by, or "
                              "set split.delimiter",
                              split->required.items[0], split->required.count > 1 ? " and the others" : "");
    for (const struct sample *other = samples; other < samples + count; other++) {
        if (other != best && other->fitness == best->fitness && best->fitness > 1)
            return document_fails(splitting->error,
                                  "could be cut by more than one delimiter; set split.delimiter");
        if (other->doubtful_line > 0 && other->fitness == best->fitness)
            return document_fails(
                splitting->error,
                "may or may not have its header on line %" PRId64 "; set split.header_row%s",
                other->doubtful_line, best->fitness == 1 ? ", or split.delimiter if it has one column" : "");
    }
    *layout = (struct csv_layout){best->delimiter, best->header == NULL ? 0 : best->header->number,
                                  best->row_width};
    return true;
}

bool csv_find_layout(struct splitting *splitting, struct csv_layout *layout)
{
    const char delimiters[] = {(char)(layout->delimiter == 0 ? ',' : layout->delimiter), ';', '\t', '|'};
    size_t count = layout->delimiter == 0 ? COUNT_OF(delimiters) : 1;
    struct sample samples[COUNT_OF(delimiters)];
    for (size_t i = 0; i < count; i++) {
        samples[i] = (struct sample){splitting->split, delimiters[i], .first_row = layout->header_row};
        if (!csv_read(splitting, delimiters[i], SAMPLE_BYTES, note_row, &samples[i]))
            return false;
        samples[i].header = find_header(&samples[i]);
        if (samples[i].header != NULL)
            judge(&samples[i]);
    }
    return choose(splitting, samples, count, layout);
}
