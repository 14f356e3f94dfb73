/* Any bytes as a number and a time. PostgreSQL would fail the whole step over a result that is no number. */
#include "fuzz.h"

#include "message/number.h"

#include <math.h>

static void try(bool (*append)(struct buffer *, struct bytes), struct bytes value)
{
    struct buffer out = {0};
    bool ok = append(&out, value);
    char *end = NULL;
    double number = strtod(buffer_string(&out), &end);
    REQUIRE(ok == (out.size > 0) && *end == '\0' && isfinite(number));
    REQUIRE(strspn(buffer_string(&out), "0123456789+-.eE") == out.size);
    buffer_deinit(&out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    try(number_append, (struct bytes){data, size});
    try(number_append_time, (struct bytes){data, size});
    return 0;
}
