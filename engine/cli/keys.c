#include "cli/keys.h"

#include "base/text.h"

#include <stdlib.h>
#include <string.h>
#include <wchar.h>
#include <wctype.h>

/* False for malformed bytes too. */
static bool has_only(struct bytes text, bool (*is_allowed)(wint_t character))
{
    for (struct reader rest = {.rest = text}; rest.rest.size > 0;) {
        struct bytes character = reader_bytes(&rest, text_character_size(rest.rest));
        wchar_t wide = 0;
        if (character.size == 0 ||
            mbrtowc(&wide, (const char *)character.data, character.size, &(mbstate_t){0}) != character.size ||
            !is_allowed((wint_t)wide))
            return false;
    }
    return true;
}

static bool is_no_control(wint_t character)
{
    return !iswcntrl(character);
}

static bool needs_no_quotes(wint_t character)
{
    return iswalnum(character) || wcschr(L"_-.,:/@+%", (wchar_t)character) != NULL;
}

/* The views spell a key with a space at either end in hex, since the space would not show. Between quotes it
 * does, and the functions take the key itself as well as its spelling. */
static bool decode_padded(const char *spelling, struct buffer *key)
{
    if (strncmp(spelling, "\\x", 2) != 0)
        return false;
    for (const char *at = spelling + 2; at[0] != '\0' && at[1] != '\0'; at += 2)
        buffer_append_byte(key, (uint8_t)strtoul((char[]){at[0], at[1], '\0'}, NULL, 16));
    return key->size > 0 && (key->data[0] == ' ' || key->data[key->size - 1] == ' ') &&
           has_only(buffer_bytes(key), is_no_control);
}

void key_append_for_shell(struct buffer *out, const char *spelling, size_t bytes_max)
{
    struct buffer padded = {0};
    struct bytes key = decode_padded(spelling, &padded) ? buffer_bytes(&padded) : bytes_of_string(spelling);
    struct bytes shown = text_prefix(key, bytes_max);
    const char *quote = has_only(key, needs_no_quotes) ? "" : "'";
    struct buffer text = {0};
    for (size_t i = 0; i < shown.size; i++)
        buffer_append_format(&text, shown.data[i] == '\'' ? "'\\%c'" : "%c", shown.data[i]);
    buffer_append_string(out, quote);
    text_append_for_terminal(out, buffer_bytes(&text));
    buffer_append_string(out, shown.size < key.size ? "..." : quote);
    buffer_deinit(&text);
    buffer_deinit(&padded);
}
