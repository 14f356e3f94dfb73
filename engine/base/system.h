/* Any thread may read the machine's clocks and randomness here. The core never does: it is handed both. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* This clock is monotonic. Like a lease, it runs on while the machine is suspended. */
int64_t system_now_ms(void);
/* This one counts from 1970. */
int64_t system_wall_ms(void);

void system_random(void *out, size_t size);
/* A random number above zero. */
int64_t system_token(void);
