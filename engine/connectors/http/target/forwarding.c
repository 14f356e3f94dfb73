#include "connectors/http/target/forwarding.h"

#include "base/text.h"
#include "config/checks.h"
#include "connectors/http/target/request.h"
#include "message/headers.h"

#include <fnmatch.h>
#include <stdio.h>
#include <string.h>

struct name {
    char in_message[FORWARDED_NAME_BYTES_MAX + 1];
    char in_request[FORWARDED_NAME_BYTES_MAX + 1];
    char as_read[FORWARDED_NAME_BYTES_MAX + 1]; /* many servers take _ for - */
    bool is_event_attribute;
};

static bool needs_encoding(struct bytes value, size_t at)
{
    uint8_t byte = value.data[at];
    return byte < ' ' || byte > '~' || (byte == ' ' && (at == 0 || at == value.size - 1));
}

void header_value_append(struct buffer *out, struct bytes value, const char *others)
{
    for (size_t i = 0; i < value.size; i++) {
        if (needs_encoding(value, i) || strchr(others, value.data[i]) != NULL)
            text_append_percent_encoded(out, (struct bytes){&value.data[i], 1});
        else
            buffer_append_byte(out, value.data[i]);
    }
}

bool header_is_configured(const struct http_target_settings *http, const char *name)
{
    for (size_t i = 0; i < http->headers.count; i++) {
        if (strcasecmp(http->headers.items[i].name, name) == 0)
            return true;
    }
    return false;
}

/* Fails if HTTP cannot carry the name. CloudEvents' prefix is ce_ on a broker, and ce- in HTTP. */
static bool read_name(struct bytes raw, struct name *name)
{
    if (raw.size == 0 || raw.size > FORWARDED_NAME_BYTES_MAX || memchr(raw.data, 0, raw.size) != NULL)
        return false;
    (void)snprintf(name->in_message, sizeof name->in_message, "%.*s", (int)raw.size, (const char *)raw.data);
    memcpy(name->in_request, name->in_message, raw.size + 1);
    name->is_event_attribute = strncmp(name->in_message, "ce_", 3) == 0;
    if (name->is_event_attribute)
        name->in_request[2] = '-';
    memcpy(name->as_read, name->in_request, raw.size + 1);
    for (char *at = name->as_read; (at = strchr(at, '_')) != NULL;)
        *at = '-';
    return is_http_token(name->in_request);
}

/* A pattern with * never matches these headers, since they can change who asks, or for what. */
static bool must_be_named_in_full(const char *name)
{
    static const char *const patterns[] = {"Authorization",  "Cookie",           "Forwarded",
                                           "X-Forwarded-*",  "X-Original-*",     "X-Rewrite-URL",
                                           "X-HTTP-Method*", "X-Method-Override"};
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], name, FNM_CASEFOLD) == 0)
            return true;
    }
    return false;
}

static bool is_listed(const struct names *patterns, const struct name *name)
{
    for (size_t i = 0; i < patterns->count; i++) {
        const char *pattern = patterns->items[i];
        bool matches = fnmatch(pattern, name->in_message, FNM_CASEFOLD) == 0 ||
                       fnmatch(pattern, name->in_request, FNM_CASEFOLD) == 0;
        if (matches && (strchr(pattern, '*') == NULL || !must_be_named_in_full(name->as_read)))
            return true;
    }
    return false;
}

static bool is_allowed(const struct http_target_settings *http, const char *name)
{
    bool has_token = http->access.oauth2.token_url != NULL;
    return !http_header_is_never_forwarded(name) && !header_is_configured(http, name) &&
           !(has_token && strcasecmp(name, "Authorization") == 0) &&
           strcasecmp(name, "ce-datacontenttype") != 0; /* CloudEvents has it in Content-Type alone */
}

/* Whether it is a header whose value is neither null, nor an array (A), nor a table (F). */
static bool has_text(const struct header *header)
{
    return header->kind == HEADER_KIND_HEADER && header->value.data != NULL && header->type != 'A' &&
           header->type != 'F';
}

/* A value that HTTP can carry stays as it is, since it may be percent-encoded already. */
static const char *further_encoded(const struct name *name, struct bytes value)
{
    if (name->is_event_attribute)
        return "% \"";
    for (size_t i = 0; i < value.size; i++) {
        if (needs_encoding(value, i))
            return "%";
    }
    return "";
}

static void append_header(struct buffer *lines, const struct name *name, struct bytes value)
{
    value = bytes_prefix(value, REQUEST_HEADER_BYTES_MAX); /* enough for the request to be refused */
    buffer_append_string(lines, name->in_request);
    buffer_append_string(lines, value.size == 0 ? ";" : ": ");
    header_value_append(lines, value, further_encoded(name, value));
    buffer_append_byte(lines, 0);
}

bool forwarding_append(struct buffer *lines, const struct http_target_settings *http,
                       const struct message *message, struct buffer *reason)
{
    if (http->forward_headers.count == 0)
        return true;
    size_t count = 0;
    struct header header;
    struct name name;
    struct reader rest = {.rest = message->headers};
    while (lines->size <= REQUEST_HEADER_BYTES_MAX && headers_next(&rest, &header)) {
        if (!has_text(&header) || !read_name(header.name, &name) ||
            !is_listed(&http->forward_headers, &name) || !is_allowed(http, name.in_request) ||
            !is_allowed(http, name.as_read))
            continue;
        if (++count > FORWARDED_COUNT_MAX) {
            buffer_append_format(reason, "more than %d would be forwarded", FORWARDED_COUNT_MAX);
            return false;
        }
        /* An attribute has only one value, and CloudEvents' libraries take the last. */
        if (!name.is_event_attribute ||
            headers_find(rest.rest, HEADER_KIND_HEADER, name.in_message).data == NULL)
            append_header(lines, &name, header.value);
    }
    return true;
}
