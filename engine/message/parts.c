#include "message/parts.h"

#include <string.h>

bool group_is_unsplit(struct bytes group)
{
    return bytes_equal(bytes_prefix(group, strlen(UNSPLIT_GROUP)), bytes_of_string(UNSPLIT_GROUP));
}

static void append_field(struct buffer *parts, struct bytes field)
{
    buffer_append_varint(parts, field.size);
    buffer_append_bytes(parts, field);
    buffer_append_byte(parts, 0);
}

void parts_append(struct buffer *parts, const struct message *part)
{
    buffer_append(parts, &part->identity, sizeof part->identity);
    append_field(parts, part->group);
    append_field(parts, part->body);
    append_field(parts, bytes_of_string(part->refusal));
    append_field(parts, bytes_of_string(part->reading));
}

static struct bytes read_field(struct reader *rest)
{
    struct bytes field = reader_bytes(rest, reader_varint(rest) + 1);
    return (struct bytes){field.data, field.size - 1};
}

static const char *read_text(struct reader *rest)
{
    struct bytes field = read_field(rest);
    return field.size == 0 ? NULL : (const char *)field.data;
}

bool parts_next(struct reader *rest, const struct message *whole, struct message *part)
{
    if (rest->rest.size == 0)
        return false;
    *part = *whole;
    part->parts = BYTES_ABSENT;
    memcpy(&part->identity, reader_bytes(rest, sizeof part->identity).data, sizeof part->identity);
    part->group = read_field(rest);
    part->group_hash = digest_of(part->group);
    part->body = read_field(rest);
    part->refusal = read_text(rest);
    part->reading = read_text(rest);
    return true;
}
