#include "message/split/decoder.h"

#include "base/text.h"
#include "message/unicode.h"

#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    CHUNK_BYTES = 64 * 1024,
    CHARACTER_BYTES_MAX = 4,
};

bool document_fails(struct error *error, const char *format, ...)
{
    char message[sizeof error->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(error, "it %s", message);
    error->is_users_input = true;
    return false;
}

static bool open_converter(const char *encoding, iconv_t *converter)
{
    *converter = iconv_open("UTF-8", encoding);
    return (intptr_t)*converter != -1;
}

bool split_knows_encoding(const char *name)
{
    iconv_t converter;
    bool known = name[0] != '\0' && strchr(name, '/') == NULL && open_converter(name, &converter);
    if (known)
        iconv_close(converter);
    return known;
}

static bool read_at(struct decoder *decoder, int64_t offset, struct bytes *chunk, struct error *error)
{
    *chunk = (struct bytes){decoder->raw, CHUNK_BYTES};
    return decoder->input.read(decoder->input.context, offset, decoder->raw, &chunk->size, error);
}

static bool starts_with(struct bytes text, const char *prefix, size_t size)
{
    return text.size >= size && memcmp(text.data, prefix, size) == 0;
}

/* By a mark, or by the zero byte that goes with a first letter in UTF-16. */
static const char *marked_encoding(struct bytes head, int64_t *mark_size)
{
    static const struct {
        const char *mark;
        size_t size;
        const char *encoding;
    } marks[] = {{"\xff\xfe\0\0", 4, "UTF-32LE"},
                 {"\0\0\xfe\xff", 4, "UTF-32BE"},
                 {"\xef\xbb\xbf", 3, "UTF-8"},
                 {"\xff\xfe", 2, "UTF-16LE"},
                 {"\xfe\xff", 2, "UTF-16BE"}};
    for (size_t i = 0; i < COUNT_OF(marks); i++) {
        if (starts_with(head, marks[i].mark, marks[i].size)) {
            *mark_size = (int64_t)marks[i].size;
            return marks[i].encoding;
        }
    }
    if (head.size < 2 || (head.data[0] == 0) == (head.data[1] == 0))
        return NULL;
    return head.data[0] == 0 ? "UTF-16BE" : "UTF-16LE";
}

/* What an XML declaration names, unless that is a form of Unicode, which programs often declare wrongly. */
static bool find_declared(struct bytes head, char *name)
{
    char start[200];
    (void)snprintf(start, sizeof start, "%.*s", (int)bytes_prefix(head, sizeof start - 1).size,
                   (const char *)head.data);
    start[strcspn(start, ">")] = '\0';
    const char *attribute = strncmp(start, "<?xml", 5) == 0 ? strstr(start, "encoding") : NULL;
    return attribute != NULL && sscanf(attribute, "encoding = %*[\"']%40[A-Za-z0-9._-]", name) == 1 &&
           strncasecmp(name, "UTF", 3) != 0;
}

static bool guess_encoding(struct decoder *decoder, const char **encoding, struct error *error)
{
    bool has_utf8 = false;
    int64_t other_at = -1;
    int64_t offset = 0;
    for (bool is_last = false; !is_last && !(has_utf8 && other_at >= 0);) {
        struct bytes chunk;
        if (!read_at(decoder, offset, &chunk, error))
            return false;
        is_last = chunk.size < CHUNK_BYTES;
        size_t at = 0;
        for (size_t end = is_last ? chunk.size : chunk.size - CHARACTER_BYTES_MAX; at < end;) {
            size_t size = chunk.data[at] < 0x80
                              ? 1
                              : text_character_size((struct bytes){chunk.data + at, chunk.size - at});
            has_utf8 |= size > 1;
            other_at = size == 0 && other_at < 0 ? offset + (int64_t)at : other_at;
            at += size == 0 ? 1 : size;
        }
        offset += (int64_t)at;
    }
    *encoding = other_at < 0 ? NULL : "WINDOWS-1252";
    return !(has_utf8 && other_at >= 0) || document_fails(error,
                                                          "is UTF-8 in places, but not at byte %" PRId64
                                                          "; save it anew, or set split.encoding",
                                                          other_at + 1);
}

bool decoder_init(struct decoder *decoder, struct input input, const char *encoding, struct error *error)
{
    *decoder = (struct decoder){.input = input, .raw = memory_resize(NULL, CHUNK_BYTES, 1)};
    struct bytes head;
    if (!read_at(decoder, 0, &head, error))
        return false;
    if (starts_with(head, "PK\3\4", 4) || starts_with(head, "\xd0\xcf\x11\xe0", 4) ||
        starts_with(head, "\x1f\x8b", 2))
        return document_fails(error, "is a workbook or an archive, not text; save it as text, such as CSV");

    char declared[sizeof decoder->encoding];
    const char *marked = marked_encoding(head, &decoder->start);
    if (marked != NULL)
        encoding = marked;
    else if (encoding == NULL && find_declared(head, declared))
        encoding = declared;
    else if (encoding == NULL && !guess_encoding(decoder, &encoding, error))
        return false;
    decoder_rewind(decoder);
    if (encoding == NULL)
        return true;
    (void)snprintf(decoder->encoding, sizeof decoder->encoding, "%s", encoding);
    decoder->converts = open_converter(encoding, &decoder->converter);
    return decoder->converts ||
           document_fails(error, "declares the encoding %s, which is unknown; set split.encoding", encoding);
}

void decoder_deinit(struct decoder *decoder)
{
    if (decoder->converts)
        iconv_close(decoder->converter);
    free(decoder->raw);
    buffer_deinit(&decoder->converted);
    buffer_deinit(&decoder->text);
}

void decoder_rewind(struct decoder *decoder)
{
    decoder->offset = decoder->start;
    decoder->has_return = false;
    if (decoder->converts)
        iconv(decoder->converter, NULL, NULL, NULL, NULL);
}

/* A character that the chunk cuts in two is left for the next. */
static bool convert(struct decoder *decoder, struct bytes *chunk, struct error *error)
{
    bool is_last = chunk->size < CHUNK_BYTES;
    char *from = (char *)decoder->raw;
    size_t left = chunk->size;
    int failure = E2BIG;
    decoder->converted.size = 0;
    while (failure == E2BIG) {
        char space[8192];
        char *to = space;
        size_t room = sizeof space;
        failure = iconv(decoder->converter, &from, &left, &to, &room) == (size_t)-1 ? errno : 0;
        buffer_append(&decoder->converted, space, sizeof space - room);
    }
    decoder->offset -= (int64_t)left;
    *chunk = buffer_bytes(&decoder->converted);
    /* iconv lets numbers past U+10FFFF through. */
    if (!unicode_is_utf8(*chunk))
        return document_fails(error, "is not %s: it holds a number that no character has; set split.encoding",
                              decoder->encoding);
    return failure == 0 || (failure == EINVAL && !is_last) ||
           document_fails(error, "is not %s at byte %" PRId64 "; set split.encoding", decoder->encoding,
                          decoder->offset + 1);
}

static void end_lines(struct decoder *decoder, struct bytes chunk)
{
    for (struct reader rest = {.rest = chunk}; rest.rest.size > 0;) {
        if (decoder->has_return && rest.rest.data[0] != '\n')
            buffer_append_byte(&decoder->text, '\n');
        const uint8_t *found = memchr(rest.rest.data, '\r', rest.rest.size);
        buffer_append_bytes(
            &decoder->text,
            reader_bytes(&rest, found == NULL ? rest.rest.size : (size_t)(found - rest.rest.data)));
        decoder->has_return = found != NULL;
        reader_bytes(&rest, decoder->has_return);
    }
}

bool decoder_next(struct decoder *decoder, struct bytes *chunk, struct error *error)
{
    decoder->text.size = 0;
    while (decoder->text.size == 0) {
        if (!read_at(decoder, decoder->offset, chunk, error))
            return false;
        if (chunk->size == 0)
            return true;
        decoder->offset += (int64_t)chunk->size;
        if (decoder->converts && !convert(decoder, chunk, error))
            return false;
        if (memchr(chunk->data, 0, chunk->size) != NULL)
            return document_fails(error, "holds a NUL, so it is not text; set split.encoding if it is");
        end_lines(decoder, *chunk);
    }
    *chunk = buffer_bytes(&decoder->text);
    return true;
}
