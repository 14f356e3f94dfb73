#include "base/attributes.h"

#include <stdio.h>
#include <stdlib.h>

void require_failed(const char *condition, const char *file, int line)
{
    (void)fprintf(stderr, "siding: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}
