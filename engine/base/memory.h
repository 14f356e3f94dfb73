/* Allocation that never returns NULL: running out of memory ends the process. Release with free(). */
#pragma once

#include "base/attributes.h"

#include <stdlib.h>

/* Has large blocks go back to the system as soon as they are freed. Call it before any thread starts. */
void memory_init(void);
/* Gives free memory back to the system. glibc keeps a heap for each of several threads, and by itself
 * shortens one only from its end. So after reloads and bursts, each heap would stay as large as it has ever
 * been. */
void memory_trim(void);

void *memory_zeroed(size_t count, size_t size);
void *memory_resize(void *block, size_t count, size_t size);

/* Returns `block` with room for at least `needed` items, doubling `*capacity` as required. */
void *memory_reserve(void *block, size_t *capacity, size_t needed, size_t size);

/* NULL stays NULL. */
char *string_copy(const char *text);
/* Overwrites the string before it frees it. */
void secret_free(char *secret);
char *string_format(const char *format, ...) PRINTF_LIKE(1);

#define NEW(type) ((type *)memory_zeroed(1, sizeof(type)))

/* Appends one uninitialised item to a struct with `items`, `count` and `capacity`, and yields its address. */
#define ARRAY_PUSH(array)                                                                                    \
    ((array).items =                                                                                         \
         memory_reserve((array).items, &(array).capacity, (array).count + 1, sizeof *(array).items),         \
     &(array).items[(array).count++])

#define ARRAY_OF(type)                                                                                       \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count;                                                                                        \
        size_t capacity;                                                                                     \
    }
