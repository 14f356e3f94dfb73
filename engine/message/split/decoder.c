#include "message/split/decoder.h"

#include <stdio.h>
#include <string.h>

enum {
    CHUNK_BYTES = 64 * 1024,
};

bool document_fails(struct error *error, const char *format, ...)
{
    char message[sizeof error->message];
    FORMAT_INTO(message, format);
    error_set(error, "it %s", message);
    error->is_users_input = true;
    return false;
}

static bool refuse_encoding(struct error *error)
{
    return document_fails(error, "%s; convert this one alone, as with iconv, or " ENCODING_ADVICE,
                          error->message);
}

static bool read_at(struct decoder *decoder, int64_t offset, struct bytes *chunk, struct error *error)
{
    *chunk = (struct bytes){decoder->raw, CHUNK_BYTES};
    return decoder->input.read(decoder->input.context, offset, decoder->raw, &chunk->size, error);
}

/* For these, advice on encodings would mislead. */
static bool is_workbook_or_archive(struct bytes head)
{
    static const char *const starts[] = {"PK\3\4", "\xd0\xcf\x11\xe0", "\x1f\x8b"};
    for (size_t i = 0; i < COUNT_OF(starts); i++) {
        if (bytes_equal(bytes_prefix(head, strlen(starts[i])), bytes_of_string(starts[i])))
            return true;
    }
    return false;
}

bool decoder_init(struct decoder *decoder, struct input input, const char *label, struct error *error)
{
    *decoder = (struct decoder){.input = input, .raw = memory_resize(NULL, CHUNK_BYTES, 1)};
    struct bytes head;
    if (!read_at(decoder, 0, &head, error))
        return false;
    if (is_workbook_or_archive(head))
        return document_fails(error, "is a workbook or an archive, not text; save it as text, such as CSV");
    return converter_init(&decoder->converter, head, label, error) || refuse_encoding(error);
}

void decoder_deinit(struct decoder *decoder)
{
    converter_deinit(&decoder->converter);
    free(decoder->raw);
    buffer_deinit(&decoder->converted);
    buffer_deinit(&decoder->text);
}

void decoder_rewind(struct decoder *decoder)
{
    converter_rewind(&decoder->converter);
    decoder->follows_return = false;
    decoder->follows_line_end = false;
}

static void end_lines(struct decoder *decoder, struct bytes chunk)
{
    for (struct reader rest = {.rest = chunk}; rest.rest.size > 0;) {
        reader_bytes(&rest, decoder->follows_return && rest.rest.data[0] == '\n');
        const uint8_t *found = memchr(rest.rest.data, '\r', rest.rest.size);
        buffer_append_bytes(
            &decoder->text,
            reader_bytes(&rest, found == NULL ? rest.rest.size : (size_t)(found - rest.rest.data)));
        decoder->follows_return = found != NULL;
        if (found != NULL) {
            reader_byte(&rest);
            buffer_append_byte(&decoder->text, '\n');
        }
    }
}

/* Files that were joined or appended to have a mark where each began, which would become part of a key. */
static void drop_marks(struct decoder *decoder)
{
    static const char mark[] = "\ufeff";
    struct buffer *text = &decoder->text;
    size_t kept = 0;
    for (struct reader rest = {.rest = buffer_bytes(text)}; rest.rest.size > 0;) {
        const uint8_t *found = memmem(rest.rest.data, rest.rest.size, mark, strlen(mark));
        struct bytes piece =
            reader_bytes(&rest, found == NULL ? rest.rest.size : (size_t)(found - rest.rest.data));
        if (piece.size > 0)
            decoder->follows_line_end = piece.data[piece.size - 1] == '\n';
        size_t mark_size = found == NULL ? 0 : reader_bytes(&rest, strlen(mark)).size;
        piece.size += decoder->follows_line_end ? 0 : mark_size;
        memmove(text->data + kept, piece.data, piece.size);
        kept += piece.size;
    }
    text->size = kept;
}

bool decoder_next(struct decoder *decoder, struct bytes *chunk, struct error *error)
{
    decoder->text.size = 0;
    for (bool is_last = false; !is_last && decoder->text.size == 0;) {
        if (!read_at(decoder, decoder->converter.offset, chunk, error))
            return false;
        is_last = chunk->size < CHUNK_BYTES;
        if (!converter_next(&decoder->converter, chunk, is_last, &decoder->converted, error))
            return refuse_encoding(error);
        end_lines(decoder, *chunk);
        drop_marks(decoder);
    }
    *chunk = buffer_bytes(&decoder->text);
    return true;
}
