/* Prints what `siding check` finds: as lines for a person while it runs, or with --json as an array at the
 * end. It copies each finding. */
#pragma once

#include "base/attributes.h"
#include "base/rows.h"

#include <stdbool.h>

struct finding {
    const char *subject;
    const char *route; /* this and the next two may be left out */
    size_t part;
    const char *group;
    const char *outcome;
    const char *detail; /* may be NULL */
};

struct findings {
    bool as_json;
    struct rows rows;
};

/* Only the array gets this. */
void findings_add(struct findings *findings, struct finding finding);
/* Only a person gets this. */
void findings_tell(const struct findings *findings, const char *format, ...) PRINTF_LIKE(2);
