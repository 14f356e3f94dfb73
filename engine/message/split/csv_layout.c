/* Finds a CSV file's delimiter and header in its first rows, or says which setting would settle them. */
#include "message/split/csv_rows.h"

#include "message/number.h"

enum {
    SAMPLE_BYTES = 128 * 1024,
    SAMPLE_ROWS = 60,
    TITLE_ROWS_MAX = 30,
};

struct shape {
    int64_t number;
    size_t width;
    size_t extent;
    size_t filled;
    bool has_required;
    bool has_number;
};

/* The first rows, as one delimiter cuts them. */
struct sample {
    const struct split *split;
    char delimiter;
    struct shape rows[SAMPLE_ROWS];
    size_t count;
    const struct shape *header; /* NULL: none */
    bool is_regular;            /* every later row is as wide */
    bool is_doubtful;           /* it may be a title, or data */
};

static bool has_column(const struct csv_row *row, const char *name)
{
    for (size_t i = 0; i < row->ends.count; i++) {
        if (csv_names_match(csv_name(row, i), name))
            return true;
    }
    return false;
}

/* Excel takes a first line of sep=; for the delimiter's name. */
static bool is_hint(const struct csv_row *row)
{
    return row->number == 1 && row->text.size <= 5 &&
           bytes_equal(bytes_prefix(csv_cell(row, 0), 4), bytes_of_string("sep="));
}

static bool note_row(void *context, const struct csv_row *row)
{
    struct sample *sample = context;
    const struct split *split = sample->split;
    if (sample->count == SAMPLE_ROWS || row->number < split->header_row || is_hint(row))
        return true;
    struct shape *shape = &sample->rows[sample->count++];
    *shape = (struct shape){row->number, row->ends.count, csv_extent(row), .has_required = true};
    struct buffer ignored = {0};
    for (size_t i = 0; i < shape->extent; i++) {
        shape->filled += csv_name(row, i).size > 0;
        shape->has_number |= number_append(&ignored, csv_name(row, i));
    }
    buffer_deinit(&ignored);
    for (size_t i = 0; i < split->required.count && shape->has_required; i++)
        shape->has_required = has_column(row, split->required.items[i]);
    return true;
}

/* The commonest among the rows with several cells, or 1. */
static size_t usual_extent(const struct sample *sample)
{
    size_t usual = 1;
    size_t most = 0;
    for (size_t i = 0; i < sample->count; i++) {
        size_t count = 0;
        for (size_t j = 0; j < sample->count; j++)
            count += sample->rows[j].filled > 1 && sample->rows[j].extent == sample->rows[i].extent;
        if (count > most || (count == most && count > 0 && sample->rows[i].extent > usual)) {
            most = count;
            usual = sample->rows[i].extent;
        }
    }
    return usual;
}

static void find_header(struct sample *sample)
{
    const struct split *split = sample->split;
    bool is_named = split->header_row > 0 || split->required.count > 0;
    size_t usual = usual_extent(sample);
    size_t candidates = split->header_row > 0 ? 1 : TITLE_ROWS_MAX;
    for (size_t i = 0; i < sample->count && i < candidates && sample->header == NULL; i++) {
        const struct shape *row = &sample->rows[i];
        if (is_named ? row->has_required : row->width >= usual && (row->filled > 1 || usual == 1))
            sample->header = row;
    }
    if (sample->header == NULL)
        return;
    sample->is_regular = true;
    for (const struct shape *row = sample->header; row < sample->rows + sample->count; row++)
        sample->is_regular &= row->width == sample->header->width;
    sample->is_doubtful = !is_named && (sample->header->filled < usual || sample->header->has_number ||
                                        (sample->header != sample->rows && !sample->is_regular));
}

static int fitness(const struct sample *sample)
{
    if (sample->header == NULL)
        return 0;
    return sample->header->width == 1 ? 1 : 2 + sample->is_regular;
}

static bool choose(struct splitting *splitting, const struct sample *samples, size_t count,
                   struct csv_layout *layout)
{
    const struct split *split = splitting->split;
    const struct sample *best = &samples[0];
    bool is_tied = false;
    for (size_t i = 1; i < count; i++) {
        is_tied = fitness(&samples[i]) == fitness(best) || (is_tied && fitness(&samples[i]) < fitness(best));
        best = fitness(&samples[i]) > fitness(best) ? &samples[i] : best;
    }
    if (best->header == NULL && best->count > 0 && split->required.count > 0)
        return document_fails(splitting->error,
                              "has no header with the column \"%s\"%s; check split.columns and group_by, or "
                              "set split.delimiter",
                              split->required.items[0], split->required.count > 1 ? " and the others" : "");
    if (is_tied && fitness(best) > 1)
        return document_fails(splitting->error,
                              "could be cut by more than one delimiter; set split.delimiter");
    if (best->count > 0 && (best->header == NULL || best->is_doubtful))
        return document_fails(splitting->error,
                              "has no row that is clearly the header; set split.header_row or split.columns");
    *layout = (struct csv_layout){best->delimiter, best->header == NULL ? 0 : best->header->number};
    return true;
}

bool csv_find_layout(struct splitting *splitting, struct csv_layout *layout)
{
    static const char delimiters[] = {',', ';', '\t', '|'};
    const struct split *split = splitting->split;
    struct sample samples[COUNT_OF(delimiters)];
    size_t count = split->delimiter == 0 ? COUNT_OF(delimiters) : 1;
    for (size_t i = 0; i < count; i++) {
        samples[i] = (struct sample){.split = split, .delimiter = split->delimiter};
        if (split->delimiter == 0)
            samples[i].delimiter = delimiters[i];
        if (!csv_read(splitting, samples[i].delimiter, SAMPLE_BYTES, note_row, &samples[i]))
            return false;
        find_header(&samples[i]);
    }
    return choose(splitting, samples, count, layout);
}
