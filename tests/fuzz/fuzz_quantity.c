/* Any text as a count, a duration, a size, a time of day, a factor, a rate and a cron time. */
#include "fuzz.h"

#include "config/quantity.h"
#include "connectors/pull/cron.h"

#include <math.h>

static void try_integer(bool (*read)(const char *, int64_t *, struct error *), const char *text)
{
    struct error error;
    int64_t number = -1;
    if (read(text, &number, &error))
        REQUIRE(number >= 0);
    else
        require_helpful(&error);
}

static void try_real(bool (*read)(const char *, double *, struct error *), const char *text)
{
    struct error error;
    double number = -1;
    if (read(text, &number, &error))
        REQUIRE(number >= 0 && isfinite(number));
    else
        require_helpful(&error);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = text_of(data, size);
    try_integer(quantity_count, text);
    try_integer(quantity_duration, text);
    try_integer(quantity_size, text);
    try_integer(quantity_time_of_day, text);
    try_real(quantity_factor, text);
    try_real(quantity_rate, text);
    struct cron cron;
    struct error error;
    if (!cron_parse(text, &cron, &error))
        require_helpful(&error);
    free(text);
    return 0;
}
