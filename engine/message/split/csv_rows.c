#include "message/split/csv_rows.h"

#include "base/text.h"

#include <csv.h>
#include <inttypes.h>
#include <limits.h>
#include <wchar.h>
#include <wctype.h>

enum {
    CELLS_MAX = 16384 /* as in a spreadsheet */
};

struct csv_reader {
    struct splitting *splitting;
    struct csv_row row;
    csv_row_fn *take;
    void *context;
    bool is_sample;
    bool failed;
};

struct bytes csv_cell(const struct csv_row *row, size_t index)
{
    size_t start = index == 0 ? 0 : row->ends.items[index - 1];
    return (struct bytes){buffer_bytes(&row->text).data + start, row->ends.items[index] - start};
}

struct bytes csv_name(const struct csv_row *row, size_t index)
{
    return text_trim(csv_cell(row, index));
}

size_t csv_extent(const struct csv_row *row)
{
    size_t extent = row->ends.count;
    while (extent > 0 && csv_name(row, extent - 1).size == 0)
        extent--;
    return extent;
}

void csv_append_lower_case(struct buffer *out, struct bytes name)
{
    for (struct reader rest = {.rest = name}; rest.rest.size > 0;) {
        size_t size = text_character_size(rest.rest);
        struct bytes character = reader_bytes(&rest, size == 0 ? 1 : size);
        wchar_t wide = 0;
        char lower[MB_LEN_MAX];
        size_t lower_size = (size_t)-1;
        if (mbrtowc(&wide, (const char *)character.data, character.size, &(mbstate_t){0}) == character.size)
            lower_size = wcrtomb(lower, (wchar_t)towlower((wint_t)wide), &(mbstate_t){0});
        buffer_append_bytes(
            out, lower_size == (size_t)-1 ? character : (struct bytes){(const uint8_t *)lower, lower_size});
    }
}

bool csv_names_match(struct bytes name, const char *other)
{
    struct buffer left = {0};
    struct buffer right = {0};
    csv_append_lower_case(&left, name);
    csv_append_lower_case(&right, bytes_of_string(other));
    bool match = bytes_equal(buffer_bytes(&left), buffer_bytes(&right));
    buffer_deinit(&left);
    buffer_deinit(&right);
    return match;
}

static void on_cell(void *text, size_t size, void *context)
{
    struct csv_reader *reader = context;
    struct csv_row *row = &reader->row;
    if (!reader->is_sample && !reader->failed && row->ends.count == CELLS_MAX)
        reader->failed = !document_fails(reader->splitting->error, "has over %d columns in row %" PRId64,
                                         CELLS_MAX, row->number);
    if (reader->failed)
        return;
    if (size > 0)
        buffer_append(&row->text, text, size);
    *ARRAY_PUSH(row->ends) = row->text.size;
}

static void on_row(int terminator, void *context)
{
    (void)terminator;
    struct csv_reader *reader = context;
    struct csv_row *row = &reader->row;
    reader->failed = reader->failed || (csv_extent(row) > 0 && !reader->take(reader->context, row));
    row->number++;
    row->ends.count = 0;
    buffer_clear(&row->text);
}

static int is_never_space(unsigned char byte)
{
    (void)byte;
    return 0;
}

static int is_line_feed(unsigned char byte)
{
    return byte == '\n';
}

static bool finish(struct csv_reader *reader, struct csv_parser *parser)
{
    /* Only now, since a quote within a value, as in 5" disk, is taken as typed. */
    csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
    return csv_fini(parser, on_cell, on_row, reader) == 0 || reader->is_sample ||
           document_fails(reader->splitting->error, "has a quote in row %" PRId64 " that is never closed",
                          reader->row.number);
}

bool csv_read(struct splitting *splitting, char delimiter, size_t sample_bytes, csv_row_fn *take,
              void *context)
{
    struct csv_reader reader = {splitting, {.number = 1}, take, context, sample_bytes > 0, false};
    struct csv_parser parser;
    csv_init(&parser, CSV_REPALL_NL);
    csv_set_delim(&parser, (unsigned char)delimiter);
    csv_set_space_func(&parser, is_never_space);
    csv_set_term_func(&parser, is_line_feed);
    csv_set_blk_size(&parser, 16384);
    decoder_rewind(&splitting->decoder);

    bool ok = true;
    bool has_ended = false;
    for (size_t total = 0; ok && !has_ended && !(reader.is_sample && total >= sample_bytes);) {
        struct bytes chunk = {0};
        ok = decoder_next(&splitting->decoder, &chunk, splitting->error);
        has_ended = chunk.size == 0;
        total += chunk.size;
        if (ok && !has_ended)
            csv_parse(&parser, chunk.data, chunk.size, on_cell, on_row, &reader);
        ok = ok && (!has_ended || finish(&reader, &parser)) && !reader.failed &&
             (reader.is_sample || splitting_has_room(splitting, reader.row.text.size + parser.entry_pos));
    }
    csv_free(&parser);
    free(reader.row.ends.items);
    buffer_deinit(&reader.row.text);
    return ok;
}
