#include "connectors/http/target/batch_request.h"

#include "base/base64.h"
#include "base/json.h"
#include "base/memory.h"
#include "connectors/http/target/request_headers.h"
#include "message/json_pointer.h"
#include "message/unicode.h"
#include "target/forwarding.h"

#include <string.h>

/* Appends the body as UTF-8 if it is one whole JSON object or array, so that no body can add to or end the
 * array around it. Otherwise it says why not in `reason`, unless that is NULL. */
static bool append_json(struct buffer *out, struct bytes body, const char *label, struct buffer *reason)
{
    struct error error;
    struct buffer json = {0};
    struct buffer scratch = {0};
    bool is_text = encoding_decode(&body, label, &scratch, &error);
    bool is_json = is_text && body.size > 0 && json_path_select("", body, &json) == SELECTION_STRUCTURE;
    if (is_json) {
        buffer_append_bytes(out, buffer_bytes(&json));
    } else if (reason != NULL) {
        buffer_append_format(
            reason, "cannot join a batch: the body %s; %sbatch.format: envelope takes any body",
            is_text ? "is not a JSON object or array" : error.message, is_text ? "" : ENCODING_ADVICE "; ");
    }
    buffer_deinit(&scratch);
    buffer_deinit(&json);
    return is_json;
}

static void put_payload(struct json *json, struct bytes body, const char *label)
{
    struct buffer payload = {0};
    if (append_json(&payload, body, label, NULL)) {
        json_verbatim(json, "json", buffer_bytes(&payload));
    } else if (unicode_is_utf8(body)) {
        json_text(json, "text", body);
    } else {
        base64_append(&payload, body);
        json_text(json, "base64", buffer_bytes(&payload));
    }
    buffer_deinit(&payload);
}

static void append_envelope(struct buffer *out, const struct http_target_settings *http,
                            const struct send *send, struct bytes body)
{
    struct content content = content_of(http, send->message, body);
    struct buffer text = {0};
    struct json json = json_open_object(out);
    identity_append_uuid(&send->message->identity, &text);
    json_text(&json, "idempotency_key", buffer_bytes(&text));
    buffer_clear(&text);
    append_group_name(&text, send->message);
    json_text(&json, "group", buffer_bytes(&text));
    buffer_deinit(&text);
    json_integer(&json, "attempt", send->before.tries + 1);
    if (content.type.data != NULL)
        json_text(&json, "content_type", content.type);
    if (content.encoding.data != NULL)
        json_text(&json, "content_encoding", content.encoding);
    if (send->message->body.data == NULL)
        json_boolean(&json, "tombstone", true);
    if (body.data != NULL)
        put_payload(&json, body, label_of_body(http, send->message).name);
    json_close(&json);
}

static size_t listing_size(const struct message *message)
{
    struct buffer listed = {0};
    identity_append_uuid(&message->identity, &listed);
    append_group_name(&listed, message);
    size_t size = listed.size + 2;
    buffer_deinit(&listed);
    return size;
}

struct entry *entry_new(const struct http_target_settings *http, const struct send *send, struct bytes body,
                        struct buffer *reason)
{
    struct entry *entry = NEW(struct entry);
    list_init(&entry->link);
    entry->send = *send;
    if (http->batch.format == BATCH_ENVELOPE) {
        append_envelope(&entry->element, http, send, body);
        return entry;
    }
    entry->listing_bytes = listing_size(send->message);
    if (body.data == NULL)
        buffer_append_string(&entry->element, "null");
    if (body.data == NULL ||
        append_json(&entry->element, body, label_of_body(http, send->message).name, reason))
        return entry;
    entry_free(entry);
    return NULL;
}

void entry_free(struct entry *entry)
{
    list_remove(&entry->link);
    buffer_deinit(&entry->element);
    free(entry);
}

/* A batch of one has its message's identity. A larger one has a digest of all the identities in order. */
static struct identity identity_of(const struct list *entries)
{
    struct identity identity;
    struct buffer all = {0};
    LIST_EACH (entry, entries, struct entry, link)
        buffer_append(&all, entry->send.message->identity.bytes, sizeof identity.bytes);
    struct digest digest = digest_of(buffer_bytes(&all));
    memcpy(identity.bytes, all.size == sizeof identity.bytes ? all.data : digest.bytes,
           sizeof identity.bytes);
    buffer_deinit(&all);
    return identity;
}

static void append_listing(struct buffer *lines, const struct list *entries)
{
    LIST_EACH (entry, entries, struct entry, link) {
        buffer_append_string(lines, &entry->link == entries->next ? "Siding-Idempotency-Keys: " : ",");
        identity_append_uuid(&entry->send.message->identity, lines);
    }
    line_end(lines);
    LIST_EACH (entry, entries, struct entry, link) {
        buffer_append_string(lines, &entry->link == entries->next ? "Siding-Groups: " : ",");
        append_group_name(lines, entry->send.message);
    }
    line_end(lines);
}

void batch_request_build(struct request *request, const struct route_settings *route,
                         const struct http_target_settings *http, const struct request *shape,
                         const struct list *entries)
{
    size_t count = 0;
    int32_t tries = 0; /* a message that has been tried before is alone */
    /* base/json.h would escape some characters, and a repeat must have the same bytes under the same key. */
    LIST_EACH (entry, entries, struct entry, link) {
        buffer_append_byte(&request->own_body, count++ == 0 ? '[' : ',');
        buffer_append_bytes(&request->own_body, buffer_bytes(&entry->element));
        tries = entry->send.before.tries;
    }
    buffer_append_byte(&request->own_body, ']');
    request->body = buffer_bytes(&request->own_body);
    request->method = shape->method;
    buffer_append_bytes(&request->url, buffer_bytes(&shape->url));

    struct buffer *lines = &request->lines;
    struct identity identity = identity_of(entries);
    buffer_append_bytes(lines, buffer_bytes(&shape->lines));
    request_headers_append_own(lines, route, &identity, tries + 1);
    buffer_append_format(lines, "Siding-Batch: %zu", count);
    line_end(lines);
    if (http->batch.format == BATCH_ARRAY)
        append_listing(lines, entries);
    request_describe_body(request, http, (struct content){.type = bytes_of_string("application/json")},
                          &identity);
}
