/* A fault is something that is wrong now, whereas an error happened once. It is a plain value, which threads
 * pass on by copying. A zeroed one means that nothing is wrong. */
#pragma once

#include "base/attributes.h"

#include <stdbool.h>
#include <stdint.h>

struct fault {
    int64_t since_ms;
    char cause[768]; /* one line of UTF-8 */
};

/* A fault that is already there gets the new cause, and keeps its beginning. */
void fault_set(struct fault *fault, int64_t since_ms, const char *format, ...) PRINTF_LIKE(3);

static inline bool fault_is_set(const struct fault *fault)
{
    return fault->cause[0] != '\0';
}

static inline void fault_clear(struct fault *fault)
{
    fault->cause[0] = '\0';
}
