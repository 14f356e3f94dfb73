#include "message/media_type.h"

#include "base/text.h"
#include "message/headers.h"

#include <string.h>

enum {
    MEDIA_TYPE_BYTES_MAX = 512,
};

static bool is_media_type(struct bytes value)
{
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] < ' ' || value.data[i] > '~')
            return false;
    }
    return value.size > 0 && value.size <= MEDIA_TYPE_BYTES_MAX &&
           memchr(value.data, '/', value.size) != NULL;
}

struct bytes media_type_of(struct bytes headers)
{
    struct bytes candidates[3] = {0};
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        if (header.kind == HEADER_KIND_PROPERTY && bytes_equal_any_case(header.name, "content_type"))
            candidates[0] = header.value;
        else if (header.kind == HEADER_KIND_HEADER && bytes_equal_any_case(header.name, "content-type"))
            candidates[1] = header.value;
        else if (bytes_equal_any_case(header.name, "ce_datacontenttype"))
            candidates[2] = header.value;
    }
    for (size_t i = 0; i < COUNT_OF(candidates); i++) {
        if (is_media_type(candidates[i]))
            return candidates[i];
    }
    return BYTES_ABSENT;
}

/* Takes what stands before the next semicolon outside quotes, and that semicolon. */
static struct bytes next_piece(struct reader *rest)
{
    size_t size = 0;
    for (bool is_quoted = false; size < rest->rest.size && (is_quoted || rest->rest.data[size] != ';');
         size++) {
        if (is_quoted && rest->rest.data[size] == '\\' && size + 1 < rest->rest.size)
            size++;
        else if (rest->rest.data[size] == '"')
            is_quoted = !is_quoted;
    }
    struct bytes piece = reader_bytes(rest, size);
    reader_bytes(rest, rest->rest.size > 0);
    return piece;
}

struct bytes media_type_parameter(struct bytes type, const char *name)
{
    for (struct reader rest = {.rest = type}; rest.rest.size > 0;) {
        struct bytes piece = next_piece(&rest);
        const uint8_t *equals = memchr(piece.data, '=', piece.size);
        size_t name_size = equals == NULL ? 0 : (size_t)(equals - piece.data);
        if (equals == NULL || !bytes_equal_any_case(text_trim(bytes_prefix(piece, name_size)), name))
            continue;
        struct bytes value = text_trim((struct bytes){equals + 1, piece.size - name_size - 1});
        bool is_quoted = value.size >= 2 && value.data[0] == '"' && value.data[value.size - 1] == '"';
        return is_quoted ? (struct bytes){value.data + 1, value.size - 2} : value;
    }
    return BYTES_ABSENT;
}
