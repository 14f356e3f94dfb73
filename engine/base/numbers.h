/* These are helpers for arithmetic. Throughout Siding, instants and spans are int64_t milliseconds. */
#pragma once

#include <stdint.h>

#define NEVER_MS INT64_MAX

static inline int64_t min_i64(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

static inline int64_t max_i64(int64_t left, int64_t right)
{
    return left > right ? left : right;
}
