/* Every broker's target passes a message's headers on with these functions. Any thread may call them. */
#pragma once

#include "message/headers.h"
#include "message/message.h"

/* This is also true of the empty body that stands for a tombstone on a broker that has none. */
bool forwarding_is_tombstone(const struct message *message);
/* Returns the header that marks such a body. */
struct header forwarding_tombstone_mark(void);

/* Appends the message's headers and properties, with Siding's own in place of those of an earlier hop. */
void forwarding_append_headers(struct buffer *headers, const struct message *message, const char *route,
                               int32_t attempt);

extern const char IDEMPOTENCY_KEY_HEADER[];

/* Appends the value of Siding-Group. */
void append_group_name(struct buffer *out, const struct message *message);
/* Returns the value of the last header of that name, or an absent one. */
struct bytes headers_find_any_case(struct bytes headers, const char *name);
