#include "message/unicode.h"

#include "base/text.h"

#include <string.h>

/* Whether each of the eight bytes is from 1 to 127. Taking 1 from a zero sets its high bit. */
static bool is_plain_ascii(const uint8_t *eight_bytes)
{
    uint64_t word = 0;
    memcpy(&word, eight_bytes, sizeof word);
    return ((word | (word - UINT64_C(0x0101010101010101))) & UINT64_C(0x8080808080808080)) == 0;
}

size_t unicode_text_size(struct bytes text)
{
    size_t at = 0;
    while (at < text.size && text.data[at] != 0) {
        struct bytes rest = {text.data + at, text.size - at};
        size_t size = rest.size >= sizeof(uint64_t) && is_plain_ascii(rest.data) ? sizeof(uint64_t)
                                                                                 : text_character_size(rest);
        if (size == 0)
            break;
        at += size;
    }
    return at;
}

bool unicode_is_text(struct bytes text)
{
    return unicode_text_size(text) == text.size;
}

bool unicode_is_utf8(struct bytes text)
{
    for (struct reader rest = {.rest = text}; rest.rest.size > 0;) {
        reader_bytes(&rest, unicode_text_size(rest.rest));
        if (rest.rest.size > 0 && reader_byte(&rest) != 0)
            return false;
    }
    return true;
}

static struct bytes without_invisibles(struct bytes text)
{
    static const char *const invisibles[] = {"\u00a0", "\u202f", "\u3000", "\u200b", "\ufeff"};
    for (size_t i = 0; i < COUNT_OF(invisibles); i++) {
        size_t size = strlen(invisibles[i]);
        if (text.size >= size && memcmp(text.data, invisibles[i], size) == 0)
            text = (struct bytes){text.data + size, text.size - size};
        if (text.size >= size && memcmp(text.data + text.size - size, invisibles[i], size) == 0)
            text.size -= size;
    }
    return text;
}

struct bytes unicode_trim(struct bytes text)
{
    for (size_t size = SIZE_MAX; text.size > 0 && text.size < size;) {
        size = text.size;
        bool is_ascii_at_ends = (text.data[0] | text.data[size - 1]) < 0x80;
        text = text_trim(is_ascii_at_ends ? text : without_invisibles(text));
    }
    return text;
}
