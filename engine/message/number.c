#include "message/number.h"

#include "base/text.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum {
    TEXT_BYTES_MAX = 64,
    FRACTION_DIGITS_MAX = 12,
    DATE_DIGITS = 8,
    DATE_AND_TIME_DIGITS = 14,
    YEAR_SECONDS = 366 * 24 * 3600,
};

struct text {
    char letters[TEXT_BYTES_MAX + 1];
};

static bool read_text(struct bytes value, struct text *text)
{
    value = text_trim(value);
    if (value.size == 0 || value.size > TEXT_BYTES_MAX || memchr(value.data, 0, value.size) != NULL)
        return false;
    memcpy(text->letters, value.data, value.size);
    text->letters[value.size] = '\0';
    return true;
}

static bool take(const char **at, const char *one_of)
{
    bool found = **at != '\0' && strchr(one_of, **at) != NULL;
    *at += found;
    return found;
}

static size_t take_digits(const char **at)
{
    size_t count = strspn(*at, "0123456789");
    *at += count;
    return count;
}

static bool is_decimal(const char *at)
{
    take(&at, "+-");
    if (take_digits(&at) == 0 || (take(&at, ".") && take_digits(&at) == 0))
        return false;
    if (take(&at, "eE")) {
        take(&at, "+-");
        size_t digits = take_digits(&at);
        return digits >= 1 && digits <= 2 && *at == '\0';
    }
    return *at == '\0';
}

bool number_append(struct buffer *out, struct bytes value)
{
    struct text text;
    struct reader binary = {.rest = value};
    if ((value.size == sizeof(uint32_t) || value.size == sizeof(uint64_t)) && value.data[0] == 0)
        buffer_append_format(out, "%" PRIu64,
                             value.size == sizeof(uint32_t) ? reader_u32(&binary) : reader_u64(&binary));
    else if (read_text(value, &text) && is_decimal(text.letters))
        buffer_append_string(out, text.letters);
    else
        return false;
    return true;
}

/* Exactly `digits` digits that make at most `max`, then one of `separators` if it is there. */
static bool take_field(const char **at, int digits, int max, const char *separators, int *field)
{
    *field = 0;
    for (int i = 0; i < digits; i++, ++*at) {
        if (!isdigit((unsigned char)**at))
            return false;
        *field = *field * 10 + (**at - '0');
    }
    take(at, separators);
    return *field <= max;
}

static bool take_date(const char **at, struct tm *time)
{
    if (!take_field(at, 4, 9999, "-", &time->tm_year) || !take_field(at, 2, 12, "-", &time->tm_mon) ||
        !take_field(at, 2, 31, "", &time->tm_mday))
        return false;
    time->tm_year -= 1900;
    time->tm_mon -= 1;
    struct tm normal = *time;
    timegm(&normal);
    return normal.tm_mon == time->tm_mon && normal.tm_mday == time->tm_mday;
}

/* Java writes its zone's name in brackets behind the offset. */
static bool read_offset(const char *at, int *seconds)
{
    int hours = 0;
    int minutes = 0;
    take(&at, " ");
    int sign = *at == '-' ? -1 : 1;
    if (!take(&at, "Zz") && !(take(&at, "+-") && take_field(&at, 2, 23, ":", &hours) &&
                              (!isdigit((unsigned char)*at) || take_field(&at, 2, 59, "", &minutes))))
        return false;
    *seconds = sign * (hours * 3600 + minutes * 60);
    return *at == '\0' || (*at == '[' && at[strlen(at) - 1] == ']');
}

/* HL7 and LDAP leave out the T. */
static bool append_iso_time(struct buffer *out, struct bytes value)
{
    struct text text;
    struct tm time = {0};
    const char *at = text.letters;
    if (!read_text(value, &text) || !take_date(&at, &time) ||
        !(take(&at, "Tt ") || at == text.letters + DATE_DIGITS) ||
        !take_field(&at, 2, 24, ":", &time.tm_hour) || !take_field(&at, 2, 59, ":", &time.tm_min))
        return false;
    bool has_seconds = isdigit((unsigned char)*at);
    if (has_seconds && !take_field(&at, 2, 60, "", &time.tm_sec))
        return false;

    int64_t fraction = 0;
    int64_t scale = 1;
    int digits = 0;
    for (bool more = has_seconds && take(&at, ".,"); more && isdigit((unsigned char)*at); at++) {
        if (digits < FRACTION_DIGITS_MAX) {
            fraction = fraction * 10 + (*at - '0');
            scale *= 10;
            digits++;
        }
    }
    int offset_s = 0;
    if (!read_offset(at, &offset_s))
        return false;
    int64_t seconds = (int64_t)timegm(&time) - offset_s;
    if (seconds < 0 && fraction > 0)
        buffer_append_format(out, "-%" PRId64 ".%0*" PRId64, -(seconds + 1), digits, scale - fraction);
    else
        buffer_append_format(out, "%" PRId64 ".%0*" PRId64, seconds, digits, fraction);
    return true;
}

/* A date may be followed by the hour, the minute, the second and its fraction, with or without a point. */
static bool append_compact_time(struct buffer *out, const char *text)
{
    const char *fraction = text;
    size_t count = take_digits(&fraction);
    bool has_point = count == DATE_AND_TIME_DIGITS && take(&fraction, ".");
    if (count < DATE_DIGITS || (count < DATE_AND_TIME_DIGITS && count % 2 != 0) ||
        (*fraction != '\0' && !has_point))
        return false;
    if (count > DATE_AND_TIME_DIGITS) {
        count = DATE_AND_TIME_DIGITS;
        fraction = text + count;
    }
    char iso[TEXT_BYTES_MAX + sizeof "000000.Z"];
    (void)snprintf(iso, sizeof iso, "%.*s%.*s.%sZ", (int)count, text, (int)(DATE_AND_TIME_DIGITS - count),
                   "000000", fraction);
    return append_iso_time(out, bytes_of_string(iso));
}

/* Returns TIME_AUTO for a number that does not show its unit. */
static enum time_format format_by_digits(const char *text, int64_t now_ms)
{
    double size = fabs(strtod(text, NULL));
    enum time_format format = TIME_SECONDS;
    for (; size >= 1e12 && format < TIME_NANOSECONDS; format++)
        size /= 1000;
    struct buffer ignored = {0};
    bool is_date = (strncmp(text, "19", 2) == 0 || strncmp(text, "20", 2) == 0) &&
                   (strlen(text) == DATE_DIGITS || size > (double)now_ms / 1000 + YEAR_SECONDS) &&
                   append_compact_time(&ignored, text);
    buffer_deinit(&ignored);
    return size >= 1e10 || is_date ? TIME_AUTO : format;
}

/* Appends the seconds times ten to the power of `scale`. */
static bool append_time(struct buffer *out, struct bytes value, enum time_format format, int64_t now_ms,
                        int scale)
{
    struct buffer number = {0};
    bool is_number = number_append(&number, value);
    const char *text = buffer_string(&number);
    if (is_number && format == TIME_AUTO)
        format = format_by_digits(text, now_ms);
    bool ok = format != TIME_AUTO;
    if (!is_number || format == TIME_COMPACT) {
        ok = is_number ? append_compact_time(out, text) : append_iso_time(out, value);
        if (ok && scale != 0)
            buffer_append_format(out, "e%d", scale);
    } else if (ok) {
        size_t digits = strcspn(text, "eE");
        long exponent = text[digits] == '\0' ? 0 : strtol(text + digits + 1, NULL, 10);
        buffer_append_format(out, "%.*se%ld", (int)digits, text,
                             exponent + scale - 3L * (format - TIME_SECONDS));
    }
    buffer_deinit(&number);
    return ok;
}

bool number_append_time(struct buffer *out, struct bytes value, enum time_format format, int64_t now_ms)
{
    REQUIRE(format != TIME_NUMBER);
    return append_time(out, value, format, now_ms, 0);
}

bool number_append_version(struct buffer *out, struct bytes value, enum time_format format)
{
    bool is_itself = format == TIME_AUTO || format == TIME_NUMBER;
    return (is_itself && number_append(out, value)) || append_time(out, value, format, 0, 3);
}
