#include "connectors/http/target/request.h"

#include "base/text.h"
#include "connectors/http/target/request_headers.h"
#include "target/forwarding.h"

#include <string.h>

static const char *escape_for_query(struct buffer *out, struct bytes value)
{
    if (value.size > REQUEST_URL_BYTES_MAX)
        return "is too long for a URL";
    text_append_percent_encoded(out, value);
    return NULL;
}

/* A server that decodes and merges slashes would take /customers/%2F for all customers. */
static const char *escape_for_path(struct buffer *out, struct bytes value)
{
    for (size_t i = 0; i < value.size; i++) {
        if (value.data[i] != '/' && value.data[i] != '\\')
            return escape_for_query(out, value);
    }
    return "holds only slashes";
}

static bool check_filled_url(const struct buffer *url, struct buffer *reason)
{
    if (url->size > REQUEST_URL_BYTES_MAX) {
        buffer_append_format(reason, "it would be longer than %d bytes", REQUEST_URL_BYTES_MAX);
        return false;
    }
    if (http_path_has_dot_segment(bytes_prefix(buffer_bytes(url), strcspn(buffer_string(url), "?")))) {
        buffer_append_string(reason, "a value would put . or .. into the path");
        return false;
    }
    return true;
}

/* Appends the URL, with each value encoded for its place. */
static bool url_expand(const struct text_template *url, const struct message *message, struct buffer *out,
                       struct buffer *reason)
{
    for (size_t i = 0; i < url->count; i++) {
        bool in_query = strchr(buffer_string(out), '?') != NULL;
        if (!template_expand(&(struct text_template){&url->parts[i], 1}, message,
                             in_query ? escape_for_query : escape_for_path, out, reason))
            return false;
    }
    return !template_has_selector(url) || check_filled_url(out, reason);
}

static const char *look_up_method(const struct method_settings *method, struct bytes value)
{
    for (size_t i = 0; i < method->map.count; i++) {
        if (bytes_equal(value, bytes_of_string(method->map.items[i].name)))
            return method->map.items[i].value;
    }
    return method->otherwise;
}

/* NULL if there is none. */
static const char *choose_method(const struct method_settings *method, const struct message *message,
                                 struct buffer *reason)
{
    if (message->body.data == NULL && method->tombstone != NULL)
        return method->tombstone;
    if (method->selector == NULL)
        return method->otherwise;
    struct buffer value = {0};
    enum selection selection = selector_evaluate(method->selector, message, &value, reason);
    const char *chosen = NULL;
    if (selection == SELECTION_VALUE || selection == SELECTION_MISSING)
        chosen = look_up_method(method, selection == SELECTION_VALUE ? buffer_bytes(&value) : BYTES_ABSENT);
    if (chosen == NULL && selection != SELECTION_UNREADABLE)
        buffer_append_format(reason, "%s %s", selector_spelling(method->selector),
                             selection == SELECTION_STRUCTURE
                                 ? "is not a single value"
                                 : "is missing or not in the map, and there is no default");
    buffer_deinit(&value);
    return chosen;
}

static bool choose_body(struct request *request, const struct http_target_settings *http,
                        const struct message *message, struct buffer *reason)
{
    request->body = message->body;
    bool is_tombstone = message->body.data == NULL;
    if (http->body_selector == NULL || (is_tombstone && http->method.tombstone != NULL))
        return true;
    enum selection selection = selector_evaluate(http->body_selector, message, &request->own_body, reason);
    request->body = selection == SELECTION_MISSING ? BYTES_ABSENT : buffer_bytes(&request->own_body);
    /* Any other request without its body might wipe a record. */
    bool needs_body = strcmp(request->method, "DELETE") != 0 && strcmp(request->method, "GET") != 0;
    if (selection == SELECTION_MISSING && needs_body) {
        buffer_append_format(reason, "%s is missing%s", selector_spelling(http->body_selector),
                             is_tombstone ? " in a tombstone; set method.tombstone, or drop tombstones" : "");
        return false;
    }
    return selection != SELECTION_UNREADABLE;
}

/* Returns the part that cannot be made, or NULL. */
static const char *shape(struct request *request, const struct http_target_settings *http,
                         const struct message *message, struct buffer *cause)
{
    buffer_clear(&request->url);
    buffer_clear(&request->lines);
    request->method = choose_method(&http->method, message, cause);
    if (request->method == NULL)
        return "method";
    if (!url_expand(&http->url_template, message, &request->url, cause))
        return "URL";
    if (!choose_body(request, http, message, cause))
        return "body";
    return request_headers_append_chosen(&request->lines, http, message, cause) ? NULL : "headers";
}

bool request_shape(struct request *request, const struct http_target_settings *http,
                   const struct message *message, struct buffer *reason)
{
    struct buffer cause = {0};
    const char *part = shape(request, http, message, &cause);
    if (part != NULL)
        buffer_append_format(reason, "cannot make the request's %s: %s", part, buffer_string(&cause));
    buffer_deinit(&cause);
    return part == NULL;
}

bool request_build(struct request *request, const struct route_settings *route,
                   const struct http_target_settings *http, const struct message *message, int32_t attempt,
                   struct buffer *reason)
{
    if (!request_shape(request, http, message, reason))
        return false;
    request_headers_append_own(&request->lines, route, &message->identity, attempt);
    buffer_append_string(&request->lines, "Siding-Group: ");
    append_group_name(&request->lines, message);
    line_end(&request->lines);
    if (message->body.data == NULL)
        line_append(&request->lines, "Siding-Tombstone: true", BYTES_ABSENT);
    request_describe_body(request, http, content_of(http, message, request->body), &message->identity);
    return true;
}
