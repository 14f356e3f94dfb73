/* Limits the tries to log in, for each name and for each address. Its size is fixed: names share its counters
 * by a salted hash, so no flood of names can push one out. The console's API owns it, on the admin port's
 * thread. */
#pragma once

#include <stdint.h>

enum {
    THROTTLE_PLACES = 4096
};

struct throttle {
    uint8_t salt[16];
    /* When all the tries so far will have been forgiven. */
    int64_t names_ms[THROTTLE_PLACES];
    int64_t addresses_ms[THROTTLE_PLACES];
};

void throttle_init(struct throttle *throttle);
/* Counts a try and returns 0, or returns how many milliseconds it comes too early. */
int64_t throttle_try(struct throttle *throttle, const char *name, const char *address, int64_t now_ms);
/* Takes back a try that turned out to be no wrong guess. */
void throttle_forgive(struct throttle *throttle, const char *name, const char *address);
