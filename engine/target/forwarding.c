#include "target/forwarding.h"

#include "base/text.h"

#include <inttypes.h>

enum {
    GROUP_HEADER_KEY_BYTES_MAX = 1024, /* encoded, it stays well under the 8 kB that servers allow a line */
};

const char IDEMPOTENCY_KEY_HEADER[] = "Idempotency-Key";
static const char ROUTE_HEADER[] = "Siding-Route";
static const char GROUP_HEADER[] = "Siding-Group";
static const char ATTEMPT_HEADER[] = "Siding-Attempt";
static const char TOMBSTONE_HEADER[] = "Siding-Tombstone";

static bool header_is_named(const struct header *header, const char *name)
{
    return header->kind == HEADER_KIND_HEADER && bytes_equal_any_case(header->name, name);
}

struct bytes headers_find_any_case(struct bytes headers, const char *name)
{
    struct bytes found = BYTES_ABSENT;
    struct header header;
    for (struct reader rest = {.rest = headers}; headers_next(&rest, &header);) {
        if (header_is_named(&header, name))
            found = header.value;
    }
    return found;
}

struct header forwarding_tombstone_mark(void)
{
    return (struct header){HEADER_KIND_HEADER, 0, bytes_of_string(TOMBSTONE_HEADER), bytes_of_string("true")};
}

bool forwarding_is_tombstone(const struct message *message)
{
    return message->body.data == NULL ||
           (message->body.size == 0 &&
            bytes_equal(headers_find(message->headers, HEADER_KIND_HEADER, TOMBSTONE_HEADER),
                        forwarding_tombstone_mark().value));
}

static bool is_of_an_earlier_hop(const struct header *header)
{
    static const char *const names[] = {IDEMPOTENCY_KEY_HEADER, ROUTE_HEADER, GROUP_HEADER, ATTEMPT_HEADER,
                                        TOMBSTONE_HEADER};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (header_is_named(header, names[i]))
            return true;
    }
    return false;
}

void append_group_name(struct buffer *out, const struct message *message)
{
    if (message->group.size > GROUP_HEADER_KEY_BYTES_MAX) {
        /* No percent-encoded key contains a colon. */
        buffer_append_string(out, "sha256:");
        text_append_hex(out, digest_bytes(&message->group_hash));
    } else {
        text_append_percent_encoded(out,
                                    message->group.size == 0 ? bytes_of_string("(no key)") : message->group);
    }
}

/* Empties `value`. */
static void append_own(struct buffer *headers, const char *name, struct buffer *value)
{
    headers_append(headers,
                   (struct header){HEADER_KIND_HEADER, 0, bytes_of_string(name), buffer_bytes(value)});
    buffer_clear(value);
}

void forwarding_append_headers(struct buffer *headers, const struct message *message, const char *route,
                               int32_t attempt)
{
    struct header header;
    for (struct reader rest = {.rest = message->headers}; headers_next(&rest, &header);) {
        if (header.kind != HEADER_KIND_NOTE && !is_of_an_earlier_hop(&header))
            headers_append(headers, header);
    }
    struct buffer value = {0};
    identity_append_uuid(&message->identity, &value);
    append_own(headers, IDEMPOTENCY_KEY_HEADER, &value);
    buffer_append_string(&value, route);
    append_own(headers, ROUTE_HEADER, &value);
    append_group_name(&value, message);
    append_own(headers, GROUP_HEADER, &value);
    buffer_append_format(&value, "%" PRId32, attempt);
    append_own(headers, ATTEMPT_HEADER, &value);
    buffer_deinit(&value);
}
