/* Reads numbers and times from a message's values, exactly. Each appends a decimal number that PostgreSQL
 * reads, or returns false and appends nothing. White space around a value is ignored. */
#pragma once

#include "base/bytes.h"

/* Decimal text of at most 64 characters, or 4 or 8 big-endian bytes of which the first is zero. */
bool number_append(struct buffer *out, struct bytes value);
/* An ISO 8601 date and time with an offset, as seconds since 1970. */
bool number_append_iso_time(struct buffer *out, struct bytes value);
/* Likewise, or a number of seconds, milliseconds, microseconds or nanoseconds, told apart by its size. */
bool number_append_time(struct buffer *out, struct bytes value);
