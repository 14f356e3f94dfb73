#include "message/split/csv_rows.h"

#include "base/text.h"
#include "message/unicode.h"

#include <csv.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

enum {
    CELLS_MAX = 16384, /* as in a spreadsheet */
    LABEL_BYTES_MAX = 128,
    LENIENT = CSV_REPALL_NL,
    STRICT = CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI,
};

struct csv_reader {
    struct splitting *splitting;
    struct csv_row row;
    csv_row_fn *take;
    void *context;
    int64_t line; /* that is being parsed */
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
    struct bytes name = unicode_trim(csv_cell(row, index));
    bool is_quoted = name.size > 2 && name.data[0] == '"' && name.data[name.size - 1] == '"';
    return is_quoted ? (struct bytes){name.data + 1, name.size - 2} : name;
}

size_t csv_extent(const struct csv_row *row)
{
    size_t extent = row->ends.count;
    while (extent > 0 && csv_name(row, extent - 1).size == 0)
        extent--;
    return extent;
}

bool csv_is_rule(const struct csv_row *row)
{
    if (strspn(buffer_string(&row->text), "-=+ ") < row->text.size)
        return false;
    /* A single dash stands for a value that is not known. */
    for (size_t i = 0; i < row->ends.count; i++) {
        struct bytes cell = csv_cell(row, i);
        if (memmem(cell.data, cell.size, "--", 2) != NULL || memmem(cell.data, cell.size, "==", 2) != NULL)
            return true;
    }
    return false;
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

const char *csv_label(struct buffer *space, const struct csv_row *row, size_t index)
{
    buffer_clear(space);
    csv_append_lower_case(space, bytes_prefix(csv_name(row, index), LABEL_BYTES_MAX));
    return buffer_string(space);
}

uint64_t csv_sum_of_names(const struct csv_row *row)
{
    struct buffer label = {0};
    uint64_t sum = 0;
    for (size_t i = 0, extent = csv_extent(row); i < extent; i++) {
        struct digest digest = digest_of(bytes_of_string(csv_label(&label, row, i)));
        sum += reader_u64(&(struct reader){.rest = digest_bytes(&digest)});
    }
    buffer_deinit(&label);
    return sum;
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

bool csv_has_columns(const struct csv_row *row, const struct split *split)
{
    bool has = true;
    for (size_t i = 0; has && i < split->required.count; i++) {
        has = false;
        for (size_t cell = 0; !has && cell < row->ends.count; cell++)
            has = csv_names_match(csv_name(row, cell), split->required.items[i]);
    }
    return has;
}

static void on_cell(void *text, size_t size, void *context)
{
    struct csv_reader *reader = context;
    struct csv_row *row = &reader->row;
    if (!reader->is_sample && !reader->failed && row->ends.count == CELLS_MAX)
        reader->failed = !document_fails(reader->splitting->error, "has over %d columns on line %" PRId64,
                                         CELLS_MAX, row->line);
    if (reader->failed)
        return;
    if (size > 0)
        buffer_append(&row->text, text, size);
    *ARRAY_PUSH(row->ends) = row->text.size;
}

static void on_row(int terminator, void *context)
{
    struct csv_reader *reader = context;
    struct csv_row *row = &reader->row;
    row->is_unended = terminator < 0;
    bool is_empty = csv_extent(row) == 0;
    reader->failed = reader->failed || (!is_empty && !reader->take(reader->context, row));
    row->follows_empty_row = is_empty;
    row->number++;
    row->line = reader->line + 1;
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

/* libcsv's lenient mode takes text behind a closing quote, and the rows after it, into the quoted cell. Its
 * strict mode refuses that, but also the harmless quote in 5" disk. So it is lenient for that one byte. */
static bool parse(struct csv_reader *reader, struct csv_parser *parser, struct bytes text)
{
    for (struct reader rest = {.rest = text};;) {
        reader_bytes(&rest, csv_parse(parser, rest.rest.data, rest.rest.size, on_cell, on_row, reader));
        if (rest.rest.size == 0 || reader->failed)
            return !reader->failed;
        REQUIRE(csv_error(parser) == CSV_EPARSE);
        if (parser->quoted)
            return document_fails(
                reader->splitting->error,
                "has text after a closing quote on line %" PRId64 ", in the row that starts on line %" PRId64
                "; put the whole cell in quotes, with no space after them, and double each quote within it",
                reader->line, reader->row.line);
        csv_set_opts(parser, LENIENT);
        reader_bytes(&rest, csv_parse(parser, rest.rest.data, 1, on_cell, on_row, reader));
        csv_set_opts(parser, STRICT);
    }
}

static bool parse_lines(struct csv_reader *reader, struct csv_parser *parser, struct bytes chunk)
{
    for (struct reader rest = {.rest = chunk}; rest.rest.size > 0;) {
        const uint8_t *end = memchr(rest.rest.data, '\n', rest.rest.size);
        size_t size = end == NULL ? rest.rest.size : (size_t)(end - rest.rest.data) + 1;
        if (!parse(reader, parser, reader_bytes(&rest, size)))
            return false;
        reader->line += end != NULL;
    }
    return true;
}

static bool finish(struct csv_reader *reader, struct csv_parser *parser)
{
    return csv_fini(parser, on_cell, on_row, reader) == 0 ||
           document_fails(reader->splitting->error, "has a quote on line %" PRId64 " that is never closed",
                          reader->row.line);
}

bool csv_read(struct splitting *splitting, char delimiter, size_t sample_bytes, csv_row_fn *take,
              void *context)
{
    struct csv_reader reader = {splitting, {.number = 1, .line = 1},     take, context,
                                .line = 1, .is_sample = sample_bytes > 0};
    struct csv_parser parser;
    csv_init(&parser, reader.is_sample ? LENIENT : STRICT);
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
        ok = ok && (has_ended ? finish(&reader, &parser) : parse_lines(&reader, &parser, chunk)) &&
             !reader.failed &&
             (reader.is_sample || splitting_has_room(splitting, reader.row.text.size + parser.entry_pos));
    }
    csv_free(&parser);
    free(reader.row.ends.items);
    buffer_deinit(&reader.row.text);
    return ok;
}
