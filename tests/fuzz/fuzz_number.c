/* Any bytes as a number and a time. PostgreSQL would fail the whole step over a result that is no number. */
#include "fuzz.h"

#include "message/number.h"

#include <math.h>

static void check(bool ok, struct buffer *out)
{
    char *end = NULL;
    double number = strtod(buffer_string(out), &end);
    REQUIRE(ok == (out->size > 0) && *end == '\0' && isfinite(number));
    REQUIRE(strspn(buffer_string(out), "0123456789+-.eE") == out->size);
    buffer_clear(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct bytes value = {data, size};
    struct buffer out = {0};
    check(number_append(&out, value), &out);
    check(number_append_time(&out, value, TIME_AUTO, 0), &out);
    for (enum time_format format = TIME_AUTO; format <= TIME_COMPACT; format++)
        check(number_append_version(&out, value, format), &out);
    buffer_deinit(&out);
    return 0;
}
