/* Parses the five fields of a crontab line into bits, which the database compares with its clock. It
 * keeps no state, so any thread may use it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

enum cron_field {
    CRON_MINUTES,
    CRON_HOURS,
    CRON_DAYS,
    CRON_MONTHS,
    CRON_WEEKDAYS,
    CRON_FIELD_COUNT
};

struct cron {
    uint64_t fields[CRON_FIELD_COUNT]; /* a bit for each value; Sunday is 0 */
    bool either_day;                   /* both kinds of day are restricted, so either will do */
};

/* An error has a hint, and reads on from the text. */
MUST_CHECK bool cron_parse(const char *text, struct cron *cron, struct error *error);
