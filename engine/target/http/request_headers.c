#include "target/http/request_headers.h"

#include "base/text.h"
#include "message/headers.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum {
    GROUP_HEADER_KEY_BYTES_MAX = 1024, /* encoded, it stays well under the 8 kB that servers allow a line */
    CONTENT_TYPE_BYTES_MAX = 512,
};

static void end_line(struct buffer *lines)
{
    buffer_append_byte(lines, 0);
}

static void append_line(struct buffer *lines, const char *start, struct bytes value)
{
    buffer_append_string(lines, start);
    buffer_append_bytes(lines, value);
    end_line(lines);
}

static bool equals_ignoring_case(struct bytes value, const char *text)
{
    return value.size == strlen(text) && strncasecmp((const char *)value.data, text, value.size) == 0;
}

static bool is_configured(const struct route_settings *route, const char *name)
{
    const struct name_values *headers = &route->target.http.headers;
    for (size_t i = 0; i < headers->count; i++) {
        if (strcasecmp(headers->items[i].name, name) == 0)
            return true;
    }
    return false;
}

static bool is_media_type(struct bytes value)
{
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] < ' ' || value.data[i] > '~')
            return false;
    }
    return value.size > 0 && value.size <= CONTENT_TYPE_BYTES_MAX &&
           memchr(value.data, '/', value.size) != NULL;
}

static const char *guess_content_type(struct bytes body)
{
    size_t start = bytes_equal(bytes_prefix(body, 3), bytes_of_string("\xef\xbb\xbf")) ? 3 : 0;
    while (start < body.size && body.data[start] != 0 && strchr(" \t\r\n", body.data[start]) != NULL)
        start++;
    uint8_t first = start < body.size ? body.data[start] : 0;
    if (first == '{' || first == '[')
        return "application/json";
    return first == '<' ? "application/xml" : "application/octet-stream";
}

static struct bytes content_type(const struct message *message)
{
    struct bytes declared = headers_find(message->headers, HEADER_KIND_PROPERTY, "content_type");
    if (is_media_type(declared))
        return declared;
    struct header header;
    for (struct reader rest = {.rest = message->headers}; headers_next(&rest, &header);) {
        if (header.kind == HEADER_KIND_HEADER && equals_ignoring_case(header.name, "content-type"))
            declared = header.value;
    }
    return is_media_type(declared) ? declared : bytes_of_string(guess_content_type(message->body));
}

/* Many AMQP clients put a character set in this property, which is not what HTTP means by it. */
static void append_content_encoding(struct buffer *lines, const struct message *message)
{
    static const char *const compressions[] = {"gzip", "deflate", "br", "zstd"};
    struct bytes encoding = headers_find(message->headers, HEADER_KIND_PROPERTY, "content_encoding");
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        if (equals_ignoring_case(encoding, compressions[i]))
            append_line(lines, "Content-Encoding: ", encoding);
    }
}

static void append_idempotency_key(struct buffer *lines, const struct identity *identity)
{
    static const size_t uuid_fields[] = {4, 2, 2, 2, 6};
    struct reader rest = {.rest = {identity->bytes, sizeof identity->bytes}};
    for (size_t i = 0; i < COUNT_OF(uuid_fields); i++) {
        buffer_append_string(lines, i == 0 ? "Idempotency-Key: " : "-");
        text_append_hex(lines, reader_bytes(&rest, uuid_fields[i]));
    }
    end_line(lines);
}

static void append_group(struct buffer *lines, const struct message *message)
{
    buffer_append_string(lines, "Siding-Group: ");
    if (message->group.size > GROUP_HEADER_KEY_BYTES_MAX) {
        /* No percent-encoded key holds a colon. */
        buffer_append_string(lines, "sha256:");
        text_append_hex(lines, digest_bytes(&message->group_hash));
    } else {
        text_append_percent_encoded(lines,
                                    message->group.size == 0 ? bytes_of_string("(no key)") : message->group);
    }
    end_line(lines);
}

static void append_configured(struct buffer *lines, const struct name_values *headers)
{
    for (size_t i = 0; i < headers->count; i++) {
        const char *value = headers->items[i].value + strspn(headers->items[i].value, " \t");
        buffer_append_string(lines, headers->items[i].name);
        /* To libcurl, a colon with nothing after it means "leave this header out". */
        append_line(lines, value[0] == '\0' ? ";" : ": ", bytes_of_string(value));
    }
}

void request_headers_append(struct buffer *lines, const struct route_settings *route, const struct send *send)
{
    const struct message *message = send->message;
    append_idempotency_key(lines, &message->identity);
    append_line(lines, "Siding-Route: ", bytes_of_string(route->name));
    append_group(lines, message);
    buffer_append_format(lines, "Siding-Attempt: %" PRId32, send->before.tries + 1);
    end_line(lines);
    if (message->body.data == NULL)
        append_line(lines, "Siding-Tombstone: true", BYTES_ABSENT);
    if (!is_configured(route, "Content-Type"))
        append_line(lines, "Content-Type: ", content_type(message));
    if (!is_configured(route, "Content-Encoding"))
        append_content_encoding(lines, message);
    append_line(lines, "Expect:", BYTES_ABSENT);
    append_configured(lines, &route->target.http.headers);
}
