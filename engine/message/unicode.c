#include "message/unicode.h"

#include "base/text.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

struct signature {
    const char *start; /* x stands for any byte but zero */
    size_t size;
    size_t mark_size;
    const char *encoding; /* NULL for UTF-8 */
};

/* Longer ones first: the mark of UTF-32LE starts with that of UTF-16LE. */
static const struct signature SIGNATURES[] = {
    {"\xff\xfe\0\0", 4, 4, "UTF-32LE"}, {"\0\0\xfe\xff", 4, 4, "UTF-32BE"}, {"x\0\0\0", 4, 0, "UTF-32LE"},
    {"\0\0\0x", 4, 0, "UTF-32BE"},      {"\xef\xbb\xbf", 3, 3, NULL},       {"\xff\xfe", 2, 2, "UTF-16LE"},
    {"\xfe\xff", 2, 2, "UTF-16BE"},     {"x\0", 2, 0, "UTF-16LE"},          {"\0x", 2, 0, "UTF-16BE"},
};

static bool starts_with(struct bytes text, const struct signature *signature)
{
    if (text.size < signature->size)
        return false;
    for (size_t i = 0; i < signature->size; i++) {
        uint8_t wanted = (uint8_t)signature->start[i];
        if (wanted == 'x' ? text.data[i] == 0 : text.data[i] != wanted)
            return false;
    }
    return true;
}

static const struct signature *signature_of(struct bytes text)
{
    for (size_t i = 0; i < COUNT_OF(SIGNATURES); i++) {
        if (starts_with(text, &SIGNATURES[i]))
            return &SIGNATURES[i];
    }
    return NULL;
}

static bool convert(const char *encoding, struct bytes text, struct buffer *out)
{
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    char *rest = (char *)text.data;
    bool sound = true;
    while (sound && text.size > 0) {
        char chunk[4096];
        char *end = chunk;
        size_t room = sizeof chunk;
        sound = iconv(converter, &rest, &text.size, &end, &room) != (size_t)-1 || errno == E2BIG;
        buffer_append(out, chunk, sizeof chunk - room);
    }
    iconv_close(converter);
    return sound;
}

bool unicode_is_marked(struct bytes text)
{
    return signature_of(text) != NULL;
}

bool unicode_to_utf8(struct bytes *text, struct buffer *scratch)
{
    const struct signature *signature = signature_of(*text);
    if (signature == NULL)
        return true;
    *text = (struct bytes){text->data + signature->mark_size, text->size - signature->mark_size};
    if (signature->encoding == NULL)
        return true;
    buffer_clear(scratch);
    bool sound = convert(signature->encoding, *text, scratch);
    *text = buffer_bytes(scratch);
    return sound;
}

bool unicode_is_utf8(struct bytes text)
{
    for (struct reader rest = {.rest = text}; rest.rest.size > 0;) {
        size_t size = text_character_size(rest.rest);
        if (size == 0)
            return false;
        reader_bytes(&rest, size);
    }
    return true;
}

bool unicode_is_text(struct bytes text)
{
    return text.size == 0 || (unicode_is_utf8(text) && memchr(text.data, 0, text.size) == NULL);
}
