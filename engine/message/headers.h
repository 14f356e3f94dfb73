/* A message's headers and properties, in their order, as one byte string. The error table stores it as
 * it is, and siding._headers_json reads it. Each entry is:
 *
 *     kind (1 byte)  type (1 byte)  name length (4)  name  value length (4, all ones for null)  value
 */
#pragma once

#include "base/bytes.h"

enum header_kind {
    HEADER_KIND_HEADER = 'h',
    HEADER_KIND_PROPERTY = 'p', /* a broker's own field of a message, such as content_type */
    HEADER_KIND_NOTE = 'n',     /* Siding's own, which is neither shown nor sent: see encoding_note */
};

struct header {
    enum header_kind kind;
    /* The type that the value had at its source, in that connector's own code, or 0. Numbers and booleans are
     * kept as text, and arrays and tables as the connector encodes them. */
    uint8_t type;
    struct bytes name;
    struct bytes value; /* absent for null */
};

void headers_append(struct buffer *headers, struct header header);

/* Appends the entries that do not describe a body, and then `content_type` unless it is absent. */
void headers_append_for_new_body(struct buffer *out, struct bytes headers, struct bytes content_type);

/* Reads the next entry. Returns false at the end. */
bool headers_next(struct reader *headers, struct header *header);

/* The value of the last entry with this name, or an absent value. */
struct bytes headers_find(struct bytes headers, enum header_kind kind, const char *name);
