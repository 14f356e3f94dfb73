/* Reads the fields of a URL's query or of a form's body. A form owns copies of them, and one thread at a time
 * uses it. */
#pragma once

#include "base/bytes.h"
#include "base/memory.h"

struct form_field {
    char *name;
    char *value;
};

/* Starts zeroed. */
struct form {
    ARRAY_OF(struct form_field) fields;
};

/* Fails on over 32 fields, and on what is not UTF-8 or has a NUL. Even then, form_deinit() is due. */
MUST_CHECK bool form_read(struct form *form, struct bytes encoded);
/* The first of that name, or NULL. */
const char *form_get(const struct form *form, const char *name);
/* Overwrites the values, which may be passwords. */
void form_deinit(struct form *form);
