/* Strictly reads numbers as people write them: 10, 1.5, 30s, 64MiB, 200/s, 01:30. It keeps no state, so any
 * thread may call it. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Each error has a hint, and lacks its subject, the text: "has no unit". No number has a sign, an exponent, a
 * separator of thousands or a needless leading zero. */
MUST_CHECK bool quantity_count(const char *text, int64_t *count, struct error *error);
MUST_CHECK bool quantity_duration(const char *text, int64_t *duration_ms, struct error *error);
MUST_CHECK bool quantity_size(const char *text, int64_t *size_bytes, struct error *error);
/* From 00:00 to 24:00. */
MUST_CHECK bool quantity_time_of_day(const char *text, int64_t *minute, struct error *error);
MUST_CHECK bool quantity_factor(const char *text, double *factor, struct error *error);
MUST_CHECK bool quantity_rate(const char *text, double *per_second, struct error *error);
