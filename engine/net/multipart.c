#include "net/multipart.h"

#include "base/base64.h"
#include "base/text.h"
#include "message/headers.h"
#include "message/media_type.h"
#include "net/answer.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

bool is_multipart(struct bytes content_type)
{
    return bytes_equal_any_case(bytes_prefix(content_type, strlen("multipart/")), "multipart/");
}

/* Takes a line with its end. */
static struct bytes next_line(struct reader *rest)
{
    const uint8_t *end = memchr(rest->rest.data, '\n', rest->rest.size);
    return reader_bytes(rest, end == NULL ? rest->rest.size : (size_t)(end - rest->rest.data) + 1);
}

static struct bytes without_line_end(struct bytes text)
{
    text.size -= text.size > 0 && text.data[text.size - 1] == '\n';
    text.size -= text.size > 0 && text.data[text.size - 1] == '\r';
    return text;
}

/* Takes all up to and with the next line that separates parts, and returns what stood before that line.
 * Absent if there is no such line. */
static struct bytes next_section(struct reader *rest, struct bytes boundary, bool *is_last)
{
    const uint8_t *start = rest->rest.data;
    while (rest->rest.size > 0) {
        struct bytes line = next_line(rest);
        struct reader words = {.rest = line};
        if (!bytes_equal_any_case(reader_bytes(&words, 2), "--") ||
            !bytes_equal(reader_bytes(&words, boundary.size), boundary))
            continue;
        *is_last = bytes_equal_any_case(text_trim(words.rest), "--");
        if (*is_last || text_trim(words.rest).size == 0)
            return without_line_end((struct bytes){start, (size_t)(line.data - start)});
    }
    return BYTES_ABSENT;
}

static void read_part(struct root_part *part, struct bytes section)
{
    struct reader rest = {.rest = section};
    while (rest.rest.size > 0 && without_line_end(next_line(&rest)).size > 0)
        continue;
    buffer_clear(&part->headers);
    head_append_as_headers(&part->headers, bytes_prefix(section, section.size - rest.rest.size));
    part->body = rest.rest;
}

static struct bytes header_of(const struct root_part *part, const char *name)
{
    return headers_find(buffer_bytes(&part->headers), HEADER_KIND_HEADER, name);
}

/* Some servers write the angle brackets in only one of the two places. */
static struct bytes bare_id(struct bytes id)
{
    bool has_brackets = id.size >= 2 && id.data[0] == '<' && id.data[id.size - 1] == '>';
    return has_brackets ? (struct bytes){id.data + 1, id.size - 2} : id;
}

static bool decode_base64(struct bytes text, struct buffer *out)
{
    struct buffer joined = {0};
    for (struct reader rest = {.rest = text}; rest.rest.size > 0;)
        buffer_append_bytes(&joined, text_trim(next_line(&rest)));
    bool ok = strlen(buffer_string(&joined)) == joined.size && base64_decode(buffer_string(&joined), out);
    buffer_deinit(&joined);
    return ok;
}

static bool decode_quoted_printable(struct bytes text, struct buffer *out)
{
    for (struct reader rest = {.rest = text}; rest.rest.size > 0;) {
        uint8_t byte = reader_byte(&rest);
        if (byte != '=') {
            buffer_append_byte(out, byte);
        } else if (rest.rest.size >= 2 && isxdigit(rest.rest.data[0]) && isxdigit(rest.rest.data[1])) {
            char digits[3] = {0};
            memcpy(digits, reader_bytes(&rest, 2).data, 2);
            buffer_append_byte(out, (uint8_t)strtoul(digits, NULL, 16));
        } else if (text_trim(next_line(&rest)).size > 0) { /* at a line's end, it joins two lines */
            return false;
        }
    }
    return true;
}

static bool undo_transfer_encoding(struct root_part *part)
{
    struct bytes name = header_of(part, "content-transfer-encoding");
    if (name.size == 0 || bytes_equal_any_case(name, "binary") || bytes_equal_any_case(name, "8bit") ||
        bytes_equal_any_case(name, "7bit"))
        return true;
    bool ok = bytes_equal_any_case(name, "base64") ? decode_base64(part->body, &part->decoded)
                                                   : bytes_equal_any_case(name, "quoted-printable") &&
                                                         decode_quoted_printable(part->body, &part->decoded);
    part->body = buffer_bytes(&part->decoded);
    return ok;
}

bool multipart_find_root(struct root_part *root, struct bytes content_type, struct bytes body,
                         struct error *error)
{
    struct bytes boundary = media_type_parameter(content_type, "boundary");
    struct bytes wanted = bare_id(media_type_parameter(content_type, "start"));
    if (boundary.size == 0)
        return error_set(error, "is multipart, and its content type has no boundary");
    struct reader rest = {.rest = body};
    bool is_last = false;
    next_section(&rest, boundary, &is_last); /* the preamble */
    for (struct bytes section;
         !is_last && (section = next_section(&rest, boundary, &is_last)).data != NULL;) {
        read_part(root, section);
        if (wanted.size > 0 && !bytes_equal(bare_id(header_of(root, "content-id")), wanted))
            continue;
        root->content_type = header_of(root, "content-type");
        return undo_transfer_encoding(root) ||
               error_set(error, "has a root part whose transfer encoding is unknown or broken");
    }
    return error_set(error, "is multipart, and has no whole root part");
}

void root_part_deinit(struct root_part *root)
{
    buffer_deinit(&root->headers);
    buffer_deinit(&root->decoded);
}
