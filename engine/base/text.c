#include "base/text.h"

#include <ctype.h>
#include <string.h>

static const char REPLACEMENT[] = "\xef\xbf\xbd";

size_t text_character_size(struct bytes value)
{
    if (value.size == 0)
        return 0;
    uint8_t lead = value.data[0];
    if (lead < 0x80)
        return 1;
    size_t size = 2 + (size_t)(lead >= 0xe0) + (size_t)(lead >= 0xf0);
    if (lead < 0xc2 || lead > 0xf4 || size > value.size)
        return 0;
    uint32_t code = lead & (0x7fU >> size);
    for (size_t i = 1; i < size; i++) {
        if ((value.data[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (value.data[i] & 0x3fU);
    }
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};
    bool surrogate = code >= 0xd800 && code <= 0xdfff;
    return code < smallest[size] || code > 0x10ffff || surrogate ? 0 : size;
}

struct bytes text_prefix(struct bytes value, size_t size_max)
{
    size_t size = size_max;
    while (size < value.size && size > 0 && size_max - size < 3 && (value.data[size] & 0xc0) == 0x80)
        size--;
    return bytes_prefix(value, size);
}

/* Takes one character off `rest`, or one malformed byte, for which it returns an absent value. */
static struct bytes next_character(struct reader *rest)
{
    size_t size = text_character_size(rest->rest);
    struct bytes character = reader_bytes(rest, size == 0 ? 1 : size);
    return size == 0 ? BYTES_ABSENT : character;
}

static bool is_control(struct bytes character)
{
    uint8_t lead = character.data[0];
    return lead < 0x20 || lead == 0x7f || (lead == 0xc2 && character.data[1] < 0xa0);
}

static bool is_space(struct bytes character)
{
    return character.size == 1 && character.data[0] != 0 && strchr(" \t\r\n", character.data[0]) != NULL;
}

static void append_printable(struct buffer *out, struct bytes character)
{
    if (character.data == NULL || (is_control(character) && !is_space(character)))
        buffer_append_string(out, REPLACEMENT);
    else
        buffer_append_bytes(out, character);
}

void text_append_lines(struct buffer *out, struct bytes value)
{
    for (struct reader rest = {.rest = value}; rest.rest.size > 0;)
        append_printable(out, next_character(&rest));
}

void text_append_for_terminal(struct buffer *out, struct bytes value)
{
    for (struct reader rest = {.rest = value}; rest.rest.size > 0;) {
        struct bytes character = next_character(&rest);
        if (!bytes_equal(character, bytes_of_string("\r")))
            append_printable(out, character);
        else if (rest.rest.size == 0 || rest.rest.data[0] != '\n')
            buffer_append_byte(out, '\n');
    }
}

/* How many bytes at the start are ASCII that needs no escape. */
static size_t plain_json_size(struct bytes value)
{
    size_t size = 0;
    while (size < value.size && value.data[size] >= ' ' && value.data[size] < 0x7f &&
           value.data[size] != '"' && value.data[size] != '\\')
        size++;
    return size;
}

void text_append_json_source(struct buffer *out, struct bytes json)
{
    for (struct reader rest = {.rest = json}; rest.rest.size > 0;) {
        buffer_append_bytes(out, reader_bytes(&rest, plain_json_size(rest.rest)));
        if (rest.rest.size == 0)
            break;
        struct bytes character = next_character(&rest);
        if (character.data != NULL && is_control(character) && !is_space(character))
            buffer_append_format(out, "\\u%04x", character.data[character.size - 1]);
        else
            append_printable(out, character);
    }
}

void text_append_line(struct buffer *out, struct bytes value)
{
    size_t start = out->size;
    bool space_due = false;
    for (struct reader rest = {.rest = value}; rest.rest.size > 0;) {
        struct bytes character = next_character(&rest);
        if (is_space(character)) {
            space_due = out->size > start;
            continue;
        }
        if (space_due)
            buffer_append_byte(out, ' ');
        space_due = false;
        append_printable(out, character);
    }
}

void text_append_json(struct buffer *out, struct bytes value)
{
    buffer_append_byte(out, '"');
    for (struct reader rest = {.rest = value}; rest.rest.size > 0;) {
        buffer_append_bytes(out, reader_bytes(&rest, plain_json_size(rest.rest)));
        if (rest.rest.size == 0)
            break;
        struct bytes character = next_character(&rest);
        if (character.data == NULL)
            buffer_append_string(out, REPLACEMENT);
        else if (is_control(character))
            buffer_append_format(out, "\\u%04x", character.data[character.size - 1]);
        else if (character.data[0] == '"' || character.data[0] == '\\')
            buffer_append_format(out, "\\%c", character.data[0]);
        else
            buffer_append_bytes(out, character);
    }
    buffer_append_byte(out, '"');
}

static void append_hex_byte(struct buffer *out, uint8_t byte, const char digits[16])
{
    char pair[2] = {digits[byte >> 4], digits[byte & 0xf]};
    buffer_append(out, pair, sizeof pair);
}

void text_append_percent_encoded(struct buffer *out, struct bytes value)
{
    for (size_t i = 0; i < value.size; i++) {
        uint8_t byte = value.data[i];
        bool letter = (byte | 0x20) >= 'a' && (byte | 0x20) <= 'z';
        if (letter || (byte >= '0' && byte <= '9') || (byte != 0 && strchr("-._~", byte) != NULL)) {
            buffer_append_byte(out, byte);
        } else {
            buffer_append_byte(out, '%');
            append_hex_byte(out, byte, "0123456789ABCDEF");
        }
    }
}

void text_append_hex(struct buffer *out, struct bytes value)
{
    for (size_t i = 0; i < value.size; i++)
        append_hex_byte(out, value.data[i], "0123456789abcdef");
}

struct bytes text_trim(struct bytes value)
{
    while (value.size > 0 && isspace(value.data[0]))
        value = (struct bytes){value.data + 1, value.size - 1};
    while (value.size > 0 && isspace(value.data[value.size - 1]))
        value.size--;
    return value;
}
