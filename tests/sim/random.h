/* SplitMix64. Draw at most once in an expression or initialiser: C leaves the order of evaluation open, and a
 * seed must mean the same run under every compiler. */
#pragma once

#include "base/attributes.h"

#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

static inline uint64_t random_next(struct random *random)
{
    uint64_t value = random->state += 0x9e3779b97f4a7c15;
    value = (value ^ value >> 30) * 0xbf58476d1ce4e5b9;
    value = (value ^ value >> 27) * 0x94d049bb133111eb;
    return value ^ value >> 31;
}

/* Both ends are included. */
static inline int random_between(struct random *random, int64_t low, int64_t high)
{
    return (int)(low + (int64_t)((random_next(random) >> 32) * (uint64_t)(high - low + 1) >> 32));
}

static inline bool random_percent(struct random *random, int percent)
{
    return random_between(random, 0, 99) < percent;
}

#define RANDOM_ONE_OF(random, ...)                                                                           \
    ((const int[]){__VA_ARGS__}[random_between(random, 0, (int64_t)COUNT_OF(((int[]){__VA_ARGS__})) - 1)])
