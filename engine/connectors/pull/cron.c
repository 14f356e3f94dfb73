#include "connectors/pull/cron.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

enum {
    NAME_LENGTH = 3,
    SUNDAY_AGAIN = 7
};

static const struct range {
    long least;
    long most;
    const char *names;
} RANGES[CRON_FIELD_COUNT] = {
    {0, 59, ""},
    {0, 23, ""},
    {1, 31, ""},
    {1, 12, "janfebmaraprmayjunjulaugsepoctnovdec"},
    {0, SUNDAY_AGAIN, "sunmontuewedthufrisat"},
};

static bool take(const char **at, char wanted)
{
    bool found = **at == wanted;
    *at += found;
    return found;
}

static bool take_value(const char **at, struct range range, long *value)
{
    for (size_t i = 0; range.names[i] != '\0'; i += NAME_LENGTH) {
        if (strncasecmp(*at, range.names + i, NAME_LENGTH) == 0) {
            *at += NAME_LENGTH;
            *value = range.least + (long)i / NAME_LENGTH;
            return true;
        }
    }
    if (!isdigit((unsigned char)**at))
        return false;
    char *end = NULL;
    *value = strtol(*at, &end, 10);
    *at = end;
    return *value >= range.least && *value <= range.most;
}

/* Such as 5, 1-5 or *, with /2 after the last two. */
static bool take_item(const char **at, struct range range, uint64_t *bits)
{
    long first = range.least;
    long last = range.most;
    long step = 1;
    bool is_range = take(at, '*');
    if (!is_range) {
        if (!take_value(at, range, &first))
            return false;
        last = first;
        is_range = take(at, '-');
        if (is_range && !take_value(at, range, &last))
            return false;
        if (range.most == SUNDAY_AGAIN && last == 0 && first > 0) /* as in mon-sun */
            last = SUNDAY_AGAIN;
    }
    if (first > last ||
        (is_range && take(at, '/') && !take_value(at, (struct range){1, range.most, ""}, &step)))
        return false;
    REQUIRE(first >= 0);
    for (long value = first; value <= last; value += step)
        *bits |= UINT64_C(1) << value;
    return true;
}

static bool has_a_day(const struct cron *cron)
{
    static const int DAYS_IN_MONTH[] = {0, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31};
    for (size_t month = 1; month < COUNT_OF(DAYS_IN_MONTH); month++) {
        uint64_t days = (UINT64_C(2) << DAYS_IN_MONTH[month]) - 1;
        if ((cron->fields[CRON_MONTHS] >> month & 1) != 0 && (cron->fields[CRON_DAYS] & days) != 0)
            return true;
    }
    return cron->either_day;
}

bool cron_parse(const char *text, struct cron *cron, struct error *error)
{
    *cron = (struct cron){.either_day = true};
    bool ok = true;
    for (enum cron_field field = 0; ok && field < CRON_FIELD_COUNT; field++) {
        text += strspn(text, " \t");
        cron->either_day &= *text != '*' || (field != CRON_DAYS && field != CRON_WEEKDAYS);
        do
            ok = take_item(&text, RANGES[field], &cron->fields[field]);
        while (ok && take(&text, ','));
        ok = ok && (*text == '\0' || isblank((unsigned char)*text));
    }
    cron->fields[CRON_WEEKDAYS] |= cron->fields[CRON_WEEKDAYS] >> SUNDAY_AGAIN;
    ok = ok && text[strspn(text, " \t")] == '\0';
    if (ok && has_a_day(cron))
        return true;
    error_set(error,
              ok ? "names a day that none of its months has" : "is not the five fields of a cron time");
    return error_hint(error, "write minute, hour, day, month and weekday, as in \"30 1 * * mon-fri\"");
}
