/* Reads numbers and times from a message's values, exactly. Each appends a decimal number that PostgreSQL
 * reads, or returns false and appends nothing. White space around a value is ignored. It keeps no state, so
 * any thread may use it. */
#pragma once

#include "base/bytes.h"

/* Decimal text of at most 64 characters, or 4 or 8 big-endian bytes of which the first is zero. */
bool number_append(struct buffer *out, struct bytes value);

/* What a bare number stands for. An ISO 8601 time with an offset is read under any of these. */
enum time_format {
    TIME_AUTO,
    TIME_NUMBER, /* itself; for versions only */
    TIME_SECONDS,
    TIME_MILLISECONDS,
    TIME_MICROSECONDS,
    TIME_NANOSECONDS,
    TIME_COMPACT /* digits such as 20260304100000, in UTC */
};

/* As seconds since 1970. TIME_AUTO tells a number's unit by its digits: 13, 16 and 19 are milliseconds,
 * microseconds and nanoseconds, up to 10 are seconds, and any other count is refused. So is a number that may
 * as well spell a date: one of 8 digits, or one that would lie over a year after `now_ms`. */
bool number_append_time(struct buffer *out, struct bytes value, enum time_format format, int64_t now_ms);
/* A time as milliseconds since 1970, which is what most producers write. Under TIME_AUTO, a number is itself.
 */
bool number_append_version(struct buffer *out, struct bytes value, enum time_format format);
