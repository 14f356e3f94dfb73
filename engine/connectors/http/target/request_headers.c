#include "connectors/http/target/request_headers.h"

#include "base/base64.h"
#include "base/text.h"
#include "connectors/http/target/forwarding.h"
#include "connectors/http/target/request.h"
#include "message/encoding.h"
#include "message/headers.h"
#include "message/media_type.h"
#include "message/unicode.h"

#include <inttypes.h>
#include <string.h>
#include <time.h>

static const char *guess_content_type(struct bytes body, const char *label)
{
    struct buffer scratch = {0};
    struct error error;
    /* The first character is there even if a later byte does not fit. */
    if (!encoding_decode(&body, label, &scratch, &error))
        body.size = unicode_text_size(body);
    struct bytes text = text_trim(body);
    uint8_t first = text.size > 0 ? text.data[0] : 0;
    buffer_deinit(&scratch);
    if (first == '{' || first == '[')
        return "application/json";
    return first == '<' ? "application/xml" : "application/octet-stream";
}

/* Many producers put a character set in this property, while HTTP means a compression by it. */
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

struct encoding label_of_body(const struct http_target_settings *http, const struct message *message)
{
    bool is_whole = http->body_selector == NULL || selector_kind(http->body_selector) == SELECTOR_BODY;
    return is_whole ? encoding_label(message->headers, http->message_encoding) : (struct encoding){"UTF-8"};
}

struct content content_of(const struct http_target_settings *http, const struct message *message,
                          struct bytes body)
{
    struct content content = {0};
    if (http->body_selector == NULL)
        content = (struct content){media_type_of(message->headers), declared_encoding(message)};
    if (content.type.data == NULL && body.data != NULL)
        content.type = bytes_of_string(guess_content_type(body, label_of_body(http, message).name));
    return content;
}

static const char *escape_for_header(struct buffer *out, struct bytes value)
{
    if (value.size > REQUEST_HEADER_BYTES_MAX)
        return "is too long for a header";
    header_value_append(out, value, "%");
    return NULL;
}

/* The body is sent unchanged, so if it states another encoding, that replaces a configured `charset=utf-8`,
 * which would garble it. The header's value is the end of `lines`, from `start` on. */
static void correct_charset(struct buffer *lines, size_t start, const struct http_target_settings *http,
                            const struct message *message)
{
    struct bytes type = {lines->data + start, lines->size - start};
    struct bytes charset = media_type_parameter(type, "charset");
    if (http->body_selector != NULL || http->basics.batch_size > 0 || !bytes_equal_any_case(charset, "utf-8"))
        return;
    struct encoding stated = encoding_of(message->body, label_of_body(http, message).name);
    if (strcmp(stated.name, "UTF-8") == 0)
        return;
    size_t place = (size_t)(charset.data - lines->data);
    char *rest = string_format("%.*s", (int)(lines->size - place - charset.size),
                               (const char *)charset.data + charset.size);
    lines->size = place;
    buffer_append_format(lines, "%s%s", stated.name, rest);
    free(rest);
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
        size_t start = lines->size;
        if (!is_empty &&
            !template_expand(&http->header_templates[i], message, escape_for_header, lines, reason))
            return false;
        if (bytes_equal_any_case(bytes_of_string(header->name), "content-type"))
            correct_charset(lines, start, http, message);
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

/* Signs the request by the symmetric scheme of Standard Webhooks. */
static void append_signature(struct request *request, const struct signing_settings *signing,
                             const struct identity *identity)
{
    struct buffer *lines = &request->lines;
    int64_t now_s = time(NULL);
    struct buffer start = {0};
    identity_append_uuid(identity, &start);
    line_append(lines, "webhook-id: ", buffer_bytes(&start));
    buffer_append_format(&start, ".%" PRId64 ".", now_s);
    buffer_append_format(lines, "webhook-timestamp: %" PRId64, now_s);
    line_end(lines);
    buffer_append_string(lines, "webhook-signature:");
    for (size_t i = 0; i < signing->secrets.count; i++) {
        struct buffer mac = {0};
        signing_append_mac(&mac, signing->secrets.items[i], buffer_bytes(&start), request->body);
        buffer_append_string(lines, " v1,");
        base64_append(lines, buffer_bytes(&mac));
        buffer_deinit(&mac);
    }
    line_end(lines);
    buffer_deinit(&start);
}

void request_describe_body(struct request *request, const struct http_target_settings *http,
                           struct content content, const struct identity *identity)
{
    if (!header_is_configured(http, "Content-Type"))
        line_append(&request->lines, "Content-Type: ", content.type);
    if (content.encoding.data != NULL && !header_is_configured(http, "Content-Encoding"))
        line_append(&request->lines, "Content-Encoding: ", content.encoding);
    if (http->signing.secrets.count > 0)
        append_signature(request, &http->signing, identity);
}
