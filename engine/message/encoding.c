#include "message/encoding.h"

#include "base/text.h"
#include "message/headers.h"
#include "message/media_type.h"
#include "message/unicode.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

enum {
    HEAD_BYTES = 200, /* within which an XML declaration must name its encoding */
    CHARACTER_BYTES_MAX = 4,
};

struct mark {
    const char *bytes;
    size_t size;
    const char *encoding;
};

/* Longer ones first: the mark of UTF-32LE starts with that of UTF-16LE. */
static const struct mark MARKS[] = {{"\xff\xfe\0\0", 4, "UTF-32LE"},
                                    {"\0\0\xfe\xff", 4, "UTF-32BE"},
                                    {"\xef\xbb\xbf", 3, "UTF-8"},
                                    {"\xff\xfe", 2, "UTF-16LE"},
                                    {"\xfe\xff", 2, "UTF-16BE"}};

static bool starts_with(struct bytes text, const char *start, size_t size)
{
    return text.size >= size && memcmp(text.data, start, size) == 0;
}

static const struct mark *mark_of(struct bytes text)
{
    for (size_t i = 0; i < COUNT_OF(MARKS); i++) {
        if (starts_with(text, MARKS[i].bytes, MARKS[i].size))
            return &MARKS[i];
    }
    return NULL;
}

/* What cannot be a name becomes one that iconv does not know. It would take //IGNORE as an order. */
static struct encoding named(struct bytes name)
{
    struct encoding encoding = {0};
    for (size_t i = 0; i < name.size; i++) {
        uint8_t byte = name.data[i];
        if (i + 1 == sizeof encoding.name || !(isalnum(byte) || (i > 0 && byte != 0 && strchr("._:-", byte))))
            return (struct encoding){"unknown"};
        encoding.name[i] = (char)byte;
    }
    return encoding;
}

static bool is_called(const struct encoding *encoding, const char *name, const char *other_name)
{
    return strcasecmp(encoding->name, name) == 0 || strcasecmp(encoding->name, other_name) == 0;
}

/* NULL if it is unknown. */
static iconv_t open_iconv(const struct encoding *encoding)
{
    /* In iconv's Shift_JIS the backslash is a yen sign, which would undo JSON's escapes. Windows, browsers
     * and PostgreSQL all mean code page 932 by that name. */
    bool is_932 = is_called(encoding, "Shift_JIS", "Shift-JIS") || is_called(encoding, "SJIS", "MS_Kanji");
    iconv_t opened = iconv_open("UTF-8", is_932 ? "CP932" : encoding->name);
    return (intptr_t)opened == -1 ? NULL : opened;
}

bool encoding_is_known(const char *name)
{
    struct encoding encoding = named(bytes_of_string(name));
    iconv_t opened = name[0] == '\0' ? NULL : open_iconv(&encoding);
    if (opened != NULL)
        iconv_close(opened);
    return opened != NULL;
}

struct encoding encoding_label(struct bytes headers, const char *setting)
{
    struct bytes noted = headers_find(headers, HEADER_KIND_NOTE, "encoding");
    if (noted.data != NULL || setting != NULL)
        return named(noted.data != NULL ? noted : bytes_of_string(setting));
    return named(media_type_parameter(media_type_of(headers), "charset"));
}

void encoding_note(struct buffer *headers, const char *name)
{
    headers_append(headers,
                   (struct header){HEADER_KIND_NOTE, 0, bytes_of_string("encoding"), bytes_of_string(name)});
}

bool encoding_is_noted(struct bytes headers)
{
    return headers_find(headers, HEADER_KIND_NOTE, "encoding").data != NULL;
}

static struct encoding declared_in(struct bytes head)
{
    if (starts_with(head, "<\0?\0", 4) || starts_with(head, "\0<\0?", 4))
        return (struct encoding){"UTF-16"};
    struct encoding declared = {0};
    if (!starts_with(head, "<?xml", 5))
        return declared;
    char declaration[HEAD_BYTES + 1] = {0};
    memcpy(declaration, head.data, head.size);
    declaration[strcspn(declaration, ">")] = '\0';
    const char *attribute = isspace((unsigned char)declaration[5]) ? strstr(declaration, "encoding") : NULL;
    if (attribute != NULL)
        (void)sscanf(attribute, "encoding = %*[\"']%40[A-Za-z0-9._:-]", declared.name);
    return named(bytes_of_string(declared.name));
}

/* .NET labels XML as UTF-16 when it writes it to a string, which is then saved or sent as UTF-8. */
static bool is_true_of(const struct encoding *stated, struct bytes head)
{
    bool is_utf16 = strncasecmp(stated->name, "UTF-16", 6) == 0 || strncasecmp(stated->name, "UTF16", 5) == 0;
    return stated->name[0] != '\0' &&
           !(is_utf16 && starts_with(head, "<", 1) && memchr(head.data, 0, head.size) == NULL);
}

struct encoding encoding_of(struct bytes text, const char *label)
{
    struct bytes head = bytes_prefix(text, HEAD_BYTES);
    const struct mark *mark = mark_of(head);
    if (mark != NULL)
        return named(bytes_of_string(mark->encoding));
    struct encoding stated = named(bytes_of_string(label));
    if (!is_true_of(&stated, head))
        stated = declared_in(head);
    if (!is_true_of(&stated, head) || is_called(&stated, "UTF-8", "UTF8"))
        return (struct encoding){"UTF-8"};
    /* These two names leave the byte order open. Java writes one order, and .NET the other. */
    bool is_big_endian = starts_with(head, "\0", 1);
    if (is_called(&stated, "UTF-16", "UTF16"))
        return named(bytes_of_string(is_big_endian ? "UTF-16BE" : "UTF-16LE"));
    if (is_called(&stated, "UTF-32", "UTF32"))
        return named(bytes_of_string(is_big_endian ? "UTF-32BE" : "UTF-32LE"));
    return stated;
}

bool converter_init(struct converter *converter, struct bytes head, const char *label, struct error *error)
{
    const struct mark *mark = mark_of(head);
    int64_t start = mark == NULL ? 0 : (int64_t)mark->size;
    *converter = (struct converter){encoding_of(head, label), .start = start, .offset = start};
    if (strcmp(converter->encoding.name, "UTF-8") == 0)
        return true;
    converter->iconv = open_iconv(&converter->encoding);
    return converter->iconv != NULL || error_set(error, "states an encoding that is unknown");
}

void converter_deinit(struct converter *converter)
{
    if (converter->iconv != NULL)
        iconv_close(converter->iconv);
}

void converter_rewind(struct converter *converter)
{
    converter->offset = converter->start;
    if (converter->iconv != NULL)
        iconv(converter->iconv, NULL, NULL, NULL, NULL);
}

/* Converts up to the first byte that does not fit, and returns how many it has taken. */
static size_t run_iconv(iconv_t converter, struct bytes input, bool is_last, struct buffer *out)
{
    char *from = (char *)input.data;
    size_t left = input.size;
    char space[8192];
    for (bool goes_on = left > 0; goes_on;) {
        char *to = space;
        size_t room = sizeof space;
        goes_on = iconv(converter, &from, &left, &to, &room) == (size_t)-1 && errno == E2BIG;
        buffer_append(out, space, sizeof space - room);
    }
    /* Some encodings hold a letter back, in case an accent follows. */
    char *to = space;
    size_t room = sizeof space;
    if (is_last && iconv(converter, NULL, NULL, &to, &room) != (size_t)-1)
        buffer_append(out, space, sizeof space - room);
    return input.size - left;
}

bool converter_next(struct converter *converter, struct bytes *chunk, bool is_last, struct buffer *scratch,
                    struct error *error)
{
    const char *name = converter->encoding.name;
    struct bytes input = *chunk;
    size_t taken = 0;
    if (converter->iconv == NULL) {
        taken = unicode_text_size(input);
    } else {
        scratch->size = 0;
        taken = run_iconv(converter->iconv, input, is_last, scratch);
        *chunk = buffer_bytes(scratch);
        /* iconv also lets numbers past U+10FFFF through. */
        if (!unicode_is_text(*chunk))
            return error_set(
                error,
                "is not %s text: it holds a NUL, as padding and UTF-16 do, or a number that no character has",
                name);
    }
    converter->offset += (int64_t)taken;
    /* Whether the last few bytes are a cut character or a wrong one shows when the next chunk starts there.
     */
    if (input.size - taken >= (is_last ? 1 : CHARACTER_BYTES_MAX)) {
        bool is_nul = converter->iconv == NULL && input.data[taken] == 0;
        return error_set(error, "is not %s at byte %" PRId64 "%s", name, converter->offset + 1,
                         is_nul ? ", which is a NUL, as in padding, binary data or UTF-16" : "");
    }
    if (converter->iconv == NULL)
        chunk->size = taken;
    return true;
}

bool encoding_decode(struct bytes *text, const char *label, struct buffer *scratch, struct error *error)
{
    struct converter converter;
    bool ok = converter_init(&converter, *text, label, error);
    if (converter.start > 0)
        *text = (struct bytes){text->data + converter.start, text->size - (size_t)converter.start};
    ok = ok && converter_next(&converter, text, true, scratch, error);
    converter_deinit(&converter);
    return ok;
}

static void append_escaped(struct buffer *out, struct bytes text, bool is_utf8)
{
    for (struct reader rest = {.rest = text}; rest.rest.size > 0;) {
        size_t size = rest.rest.data[0] == 0 ? 0 : text_character_size(rest.rest);
        if (size == 1 || (size > 1 && is_utf8))
            buffer_append_bytes(out, reader_bytes(&rest, size));
        else
            buffer_append_format(out, "%%%02X", reader_byte(&rest));
    }
}

void encoding_append_escaped(struct buffer *out, struct bytes text, const char *label)
{
    struct converter converter;
    struct buffer converted = {0};
    struct error ignored;
    bool is_utf8 = converter_init(&converter, text, label, &ignored) && converter.iconv == NULL;
    struct reader rest = {.rest = text};
    reader_bytes(&rest, (size_t)converter.start);
    if (converter.iconv != NULL)
        reader_bytes(&rest, run_iconv(converter.iconv, rest.rest, true, &converted));
    append_escaped(out, buffer_bytes(&converted), true);
    append_escaped(out, rest.rest, is_utf8);
    buffer_deinit(&converted);
    converter_deinit(&converter);
}

bool encoding_append_code_page(struct buffer *out, const char *name)
{
    struct encoding encoding = named(bytes_of_string(name));
    iconv_t opened = open_iconv(&encoding);
    bool is_single_byte = opened != NULL;
    for (unsigned number = 1; is_single_byte && number <= UINT8_MAX; number++) {
        char byte = (char)number;
        char character[CHARACTER_BYTES_MAX];
        char *from = &byte;
        char *to = character;
        size_t left = 1;
        size_t room = sizeof character;
        bool is_unused = iconv(opened, &from, &left, &to, &room) == (size_t)-1 && errno == EILSEQ;
        iconv(opened, NULL, NULL, &to, &room);
        struct bytes text = {(const uint8_t *)character, sizeof character - room};
        is_single_byte = is_unused || (text.size > 0 && text_character_size(text) == text.size);
        buffer_append_bytes(out, is_unused ? bytes_of_string("\xef\xbf\xbf") : text);
    }
    if (opened != NULL)
        iconv_close(opened);
    return is_single_byte;
}
