#include "config/quantity.h"

#include <string.h>

static const char DIGITS[] = "0123456789";

enum {
    DIGITS_MAX = 18
};

struct unit {
    const char *name;
    int64_t factor;
};

struct measure {
    const char *noun;
    const char *hint;
    const char *unit_examples[3];
    struct unit units[11];
};

static const struct measure COUNT = {"a whole number", "write digits alone, such as 1000", {0}, {{"", 1}}};
static const struct measure FACTOR = {"a number", "write it as in 2 or 1.5", {0}, {{"", 1}}};
static const struct measure DURATION = {
    "a duration",
    "write one number and one of the units ms, s, m, h and d, such as 90s or 1.5h",
    {"s", "m", "ms"},
    {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", 86400000}},
};
static const struct measure SIZE = {
    "a size",
    "write one number and one of the units B, KiB, MiB, GiB, TiB, kB, MB, GB and TB, such as 64MiB",
    {"MiB", "KiB", "B"},
    {{"B", 1},
     {"KiB", 1LL << 10},
     {"MiB", 1LL << 20},
     {"GiB", 1LL << 30},
     {"TiB", 1LL << 40},
     {"kB", 1000},
     {"KB", 1000},
     {"MB", 1000000},
     {"GB", 1000000000},
     {"TB", 1000000000000}},
};
static const struct measure RATE = {
    "a rate",
    "write a number and /s, /m or /h, such as 200/s",
    {"/s", "/m", "/h"},
    {{"/s", 1}, {"/m", 60}, {"/h", 3600}},
};

/* The number is `digits / divisor`. */
struct amount {
    int64_t digits;
    int64_t divisor;
    int64_t unit_factor;
};

static bool refuse(const struct measure *measure, struct error *error)
{
    error_set(error, "is not %s", measure->noun);
    return error_hint(error, "%s", measure->hint);
}

static bool refuse_size(struct error *error)
{
    error_set(error, "has too many digits");
    return error_hint(error, "write a smaller or a rounder number");
}

static bool read_unit(const char *text, const struct measure *measure, struct amount *amount,
                      struct error *error)
{
    if (text[0] == ' ' && text[1] != '\0')
        text++;
    for (const struct unit *unit = measure->units; unit->name != NULL; unit++) {
        amount->unit_factor = unit->factor;
        if (strcmp(text, unit->name) == 0)
            return true;
    }
    if (text[0] != '\0')
        return refuse(measure, error);
    const char *const *names = measure->unit_examples;
    long long example = amount->divisor == 1 ? amount->digits : 30;
    error_set(error, "has no unit");
    return error_hint(error, "write %lld%s, %lld%s or %lld%s", example, names[0], example, names[1], example,
                      names[2]);
}

static bool read_amount(const char *text, const struct measure *measure, struct amount *amount,
                        struct error *error)
{
    *amount = (struct amount){.divisor = 1, .unit_factor = 1};
    size_t whole = strspn(text, DIGITS);
    size_t fraction = text[whole] == '.' ? strspn(text + whole + 1, DIGITS) : 0;
    if (whole == 0)
        return refuse(measure, error);
    if (whole > 1 && text[0] == '0') {
        error_set(error, "starts with a zero, which YAML can take for octal");
        return error_hint(error, "leave the zero out");
    }
    if (whole + fraction > DIGITS_MAX)
        return refuse_size(error);
    size_t length = fraction > 0 ? whole + 1 + fraction : whole;
    for (size_t i = 0; i < length; i++) {
        if (i != whole)
            amount->digits = amount->digits * 10 + (text[i] - '0');
        if (i > whole)
            amount->divisor *= 10;
    }
    return read_unit(text + length, measure, amount, error);
}

static bool read_whole(const char *text, const struct measure *measure, const char *smallest_unit,
                       int64_t *result, struct error *error)
{
    struct amount amount;
    int64_t product;
    if (!read_amount(text, measure, &amount, error))
        return false;
    if (__builtin_mul_overflow(amount.digits, amount.unit_factor, &product))
        return refuse_size(error);
    if (product % amount.divisor != 0) {
        error_set(error, "is not a whole number of %s", smallest_unit);
        return error_hint(error, "round it, or use a smaller unit");
    }
    *result = product / amount.divisor;
    return true;
}

static bool read_real(const char *text, const struct measure *measure, double *result, struct error *error)
{
    struct amount amount;
    if (!read_amount(text, measure, &amount, error))
        return false;
    *result = (double)amount.digits / (double)amount.divisor / (double)amount.unit_factor;
    return true;
}

bool quantity_count(const char *text, int64_t *count, struct error *error)
{
    /* 1.000 is a thousand to some people. */
    return strchr(text, '.') != NULL ? refuse(&COUNT, error) : read_whole(text, &COUNT, "ones", count, error);
}

bool quantity_duration(const char *text, int64_t *duration_ms, struct error *error)
{
    return read_whole(text, &DURATION, "milliseconds", duration_ms, error);
}

bool quantity_size(const char *text, int64_t *size_bytes, struct error *error)
{
    return read_whole(text, &SIZE, "bytes", size_bytes, error);
}

bool quantity_time_of_day(const char *text, int64_t *minute, struct error *error)
{
    size_t hour_length = strspn(text, DIGITS);
    const char *rest = text + hour_length;
    if (hour_length >= 1 && hour_length <= 2 && rest[0] == ':' && strspn(rest + 1, DIGITS) == 2 &&
        rest[3] == '\0' && rest[1] <= '5') {
        int hours = hour_length == 1 ? text[0] - '0' : (text[0] - '0') * 10 + (text[1] - '0');
        *minute = hours * 60 + (rest[1] - '0') * 10 + (rest[2] - '0');
        if (*minute <= (int64_t)24 * 60)
            return true;
    }
    error_set(error, "is not a time of day");
    return error_hint(error, "write hours and minutes on the 24-hour clock, such as \"01:30\"");
}

bool quantity_factor(const char *text, double *factor, struct error *error)
{
    return read_real(text, &FACTOR, factor, error);
}

bool quantity_rate(const char *text, double *per_second, struct error *error)
{
    return read_real(text, &RATE, per_second, error);
}
