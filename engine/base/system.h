/* The clock and the entropy of the machine. The core never includes this: it is handed both. */
#pragma once

#include <stddef.h>
#include <stdint.h>

/* Monotonic, and still counting while the machine is suspended, as a lease does. */
int64_t system_now_ms(void);
/* Since 1970. */
int64_t system_wall_ms(void);

void system_random(void *out, size_t size);
/* A random number above zero. */
int64_t system_token(void);
