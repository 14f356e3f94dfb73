/* Finds which of some names a person most likely meant. The caller owns its state, on any thread. */
#pragma once

#include <stddef.h>

/* Starts zeroed but for `typed`. */
struct nearest {
    const char *typed;
    const char *best; /* NULL while no name is close */
    size_t distance;
};

/* Borrows `name`. */
void nearest_offer(struct nearest *nearest, const char *name);
