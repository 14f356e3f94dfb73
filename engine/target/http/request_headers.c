#include "target/http/request_headers.h"

#include "base/text.h"
#include "message/headers.h"
#include "message/unicode.h"
#include "target/forwarding.h"
#include "target/http/forwarding.h"
#include "target/http/request.h"

#include <inttypes.h>
#include <string.h>

enum {
    CONTENT_TYPE_BYTES_MAX = 512,
};

void line_end(struct buffer *lines)
{
    buffer_append_byte(lines, 0);
}

void line_append(struct buffer *lines, const char *start, struct bytes value)
{
    buffer_append_string(lines, start);
    buffer_append_bytes(lines, value);
    line_end(lines);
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
    struct buffer scratch = {0};
    struct bytes text = unicode_to_utf8(&body, &scratch) ? text_trim(body) : BYTES_ABSENT;
    uint8_t first = text.size > 0 ? text.data[0] : 0;
    buffer_deinit(&scratch);
    if (first == '{' || first == '[')
        return "application/json";
    return first == '<' ? "application/xml" : "application/octet-stream";
}

/* Absent if there is none. */
static struct bytes declared_type(const struct message *message)
{
    struct bytes declared = headers_find(message->headers, HEADER_KIND_PROPERTY, "content_type");
    if (is_media_type(declared))
        return declared;
    struct bytes of_event = BYTES_ABSENT;
    struct header header;
    for (struct reader rest = {.rest = message->headers}; headers_next(&rest, &header);) {
        if (header.kind == HEADER_KIND_HEADER && bytes_equal_any_case(header.name, "content-type"))
            declared = header.value;
        else if (bytes_equal_any_case(header.name, "ce_datacontenttype"))
            of_event = header.value;
    }
    if (is_media_type(declared))
        return declared;
    return is_media_type(of_event) ? of_event : BYTES_ABSENT;
}

/* Many AMQP clients put a character set in this property, which is not what HTTP means by it. */
static struct bytes declared_encoding(const struct message *message)
{
    static const char *const compressions[] = {"gzip", "deflate", "br", "zstd"};
    struct bytes encoding = headers_find(message->headers, HEADER_KIND_PROPERTY, "content_encoding");
    for (size_t i = 0; i < COUNT_OF(compressions); i++) {
        if (bytes_equal_any_case(encoding, compressions[i]))
            return encoding;
    }
    return BYTES_ABSENT;
}

struct content content_of(const struct http_target_settings *http, const struct message *message,
                          struct bytes body)
{
    struct content content = {0};
    if (http->body_selector == NULL)
        content = (struct content){declared_type(message), declared_encoding(message)};
    if (content.type.data == NULL && body.data != NULL)
        content.type = bytes_of_string(guess_content_type(body));
    return content;
}

static const char *escape_for_header(struct buffer *out, struct bytes value)
{
    if (value.size > REQUEST_HEADER_BYTES_MAX)
        return "is too long for a header";
    header_value_append(out, value, "%");
    return NULL;
}

bool request_headers_append_chosen(struct buffer *lines, const struct http_target_settings *http,
                                   const struct message *message, struct buffer *reason)
{
    bool is_fixed = http->forward_headers.count == 0;
    for (size_t i = 0; i < http->headers.count; i++) {
        const struct name_value *header = &http->headers.items[i];
        bool is_empty = header->value[strspn(header->value, " ")] == '\0';
        buffer_append_string(lines, header->name);
        /* To libcurl, a colon with nothing after it means "leave this header out". */
        buffer_append_string(lines, is_empty ? ";" : ": ");
        if (!is_empty &&
            !template_expand(&http->header_templates[i], message, escape_for_header, lines, reason))
            return false;
        line_end(lines);
        is_fixed &= !template_has_selector(&http->header_templates[i]);
    }
    if (!forwarding_append(lines, http, message, reason))
        return false;
    if (is_fixed || lines->size <= REQUEST_HEADER_BYTES_MAX)
        return true;
    buffer_append_format(reason, "they would be longer than %d bytes", REQUEST_HEADER_BYTES_MAX);
    return false;
}

void request_headers_append_own(struct buffer *lines, const struct route_settings *route,
                                const struct identity *identity, int32_t attempt)
{
    buffer_append_string(lines, "Idempotency-Key: ");
    identity_append_uuid(identity, lines);
    line_end(lines);
    line_append(lines, "Siding-Route: ", bytes_of_string(route->name));
    if (attempt == 1)
        buffer_append_string(lines, "Siding-Attempt: 1"); /* nearly always, and far quicker */
    else
        buffer_append_format(lines, "Siding-Attempt: %" PRId32, attempt);
    line_end(lines);
    line_append(lines, "Expect:", BYTES_ABSENT);
}

void request_headers_append_group(struct buffer *lines, const struct message *message)
{
    buffer_append_string(lines, "Siding-Group: ");
    append_group_name(lines, message);
    line_end(lines);
    if (message->body.data == NULL)
        line_append(lines, "Siding-Tombstone: true", BYTES_ABSENT);
}

void request_headers_append_content(struct buffer *lines, const struct http_target_settings *http,
                                    struct content content)
{
    if (!header_is_configured(http, "Content-Type"))
        line_append(lines, "Content-Type: ", content.type);
    if (content.encoding.data != NULL && !header_is_configured(http, "Content-Encoding"))
        line_append(lines, "Content-Encoding: ", content.encoding);
}
