/* Each row of a CSV file as a JSON object of strings. */
#include "message/split/csv_rows.h"

#include "base/text.h"

#include <inttypes.h>
#include <string.h>

struct csv {
    struct splitting *splitting;
    struct csv_layout layout;
    ARRAY_OF(char *) names; /* each as JSON, with its colon */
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

static bool take_header(struct csv *csv, const struct csv_row *row)
{
    for (size_t i = 0, extent = csv_extent(row); i < extent; i++) {
        *ARRAY_PUSH(csv->names) = name_of(csv->splitting->split, csv_name(row, i), i);
        for (size_t j = 0; j < i; j++) {
            if (strcmp(csv->names.items[i], csv->names.items[j]) == 0)
                return document_fails(csv->splitting->error,
                                      "has the same name for columns %zu and %zu; rename one", j + 1, i + 1);
        }
    }
    return true;
}

static bool take_row(void *context, const struct csv_row *row)
{
    struct csv *csv = context;
    if (csv->layout.header_row == 0)
        return document_fails(csv->splitting->error,
                              "has no header where one is expected; check split.header_row");
    if (row->number <= csv->layout.header_row)
        return row->number < csv->layout.header_row || take_header(csv, row);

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

    char *fault = count == csv->names.count
                      ? NULL
                      : string_format("row %" PRId64 " has %zu cells, and the header %zu", row->number, count,
                                      csv->names.count);
    struct splitting *splitting = csv->splitting;
    bool ok = splitting->take(splitting->context, (struct split_record){buffer_bytes(&csv->object), fault},
                              splitting->error);
    free(fault);
    return ok;
}

bool split_csv(struct splitting *splitting)
{
    struct csv csv = {.splitting = splitting};
    bool ok = csv_find_layout(splitting, &csv.layout) &&
              csv_read(splitting, csv.layout.delimiter, 0, take_row, &csv);
    for (size_t i = 0; i < csv.names.count; i++)
        free(csv.names.items[i]);
    free((void *)csv.names.items);
    buffer_deinit(&csv.object);
    return ok;
}
