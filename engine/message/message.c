#include "message/message.h"

#include "base/memory.h"
#include "base/text.h"

#include <inttypes.h>
#include <string.h>

void identity_append_uuid(const struct identity *identity, struct buffer *out)
{
    static const size_t field_sizes[] = {4, 2, 2, 2, 6};
    struct reader rest = {.rest = {identity->bytes, sizeof identity->bytes}};
    for (size_t i = 0; i < COUNT_OF(field_sizes); i++) {
        buffer_append_string(out, i == 0 ? "" : "-");
        text_append_hex(out, reader_bytes(&rest, field_sizes[i]));
    }
}

static struct bytes with_its_end(const char *text)
{
    return text == NULL ? BYTES_ABSENT : (struct bytes){(const uint8_t *)text, strlen(text) + 1};
}

size_t message_size(const struct message *message)
{
    return sizeof *message + message->key.size + message->body.size + message->headers.size +
           message->topic.size + message->group.size + message->apparent_group.size + message->parts.size +
           with_its_end(message->refusal).size + with_its_end(message->reading).size;
}

size_t message_cost_bytes(const struct message *message)
{
    enum {
        LARGE_BYTES = 4 * 1024 * 1024
    };
    size_t size = message_size(message);
    return size >= LARGE_BYTES ? 2 * size : size;
}

size_t message_stored_size(const struct message *message)
{
    return message->key.size + message->headers.size + message->body.size + message->parts.size;
}

int64_t message_row_count(const struct message *message)
{
    return message->parts.data == NULL ? !message->is_unwanted : message->part_count;
}

bool message_key_implies_group(const struct message *message)
{
    struct bytes key = message->key;
    struct bytes group = message->group;
    if (key.size == 0 || message->partition >= 0)
        return key.size > 0;
    for (size_t start = 0, end = group.size; group.size > 0 && end <= key.size; start++, end++) {
        bool is_between_dots =
            (start == 0 || key.data[start - 1] == '.') && (end == key.size || key.data[end] == '.');
        if (is_between_dots && memcmp(key.data + start, group.data, group.size) == 0)
            return true;
    }
    return false;
}

static struct bytes copy_to(uint8_t **space, struct bytes value)
{
    if (value.data == NULL)
        return BYTES_ABSENT;
    struct bytes copy = {memcpy(*space, value.data, value.size), value.size};
    *space += value.size;
    return copy;
}

struct message *message_new(const struct message *draft)
{
    struct message *message = memory_resize(NULL, message_size(draft), 1);
    uint8_t *space = (uint8_t *)(message + 1);
    *message = *draft;
    message->parsed = NULL;
    message->key = copy_to(&space, draft->key);
    message->body = copy_to(&space, draft->body);
    message->headers = copy_to(&space, draft->headers.data != NULL ? draft->headers : bytes_of_string(""));
    message->topic = copy_to(&space, draft->topic);
    message->group = copy_to(&space, draft->group);
    message->apparent_group = copy_to(&space, draft->apparent_group);
    message->parts = copy_to(&space, draft->parts);
    message->refusal = (const char *)copy_to(&space, with_its_end(draft->refusal)).data;
    message->reading = (const char *)copy_to(&space, with_its_end(draft->reading)).data;
    return message;
}

void message_append_origin(const struct message *message, struct buffer *out)
{
    buffer_append_bytes(out, message->topic);
    if (message->partition >= 0)
        buffer_append_format(out, "/%" PRId32 "@%" PRId64, message->partition, message->offset);
    else if (message->offset > 0)
        buffer_append_format(out, "#%" PRId64, message->offset);
}
