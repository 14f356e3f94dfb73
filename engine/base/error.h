/* An error tells a person what went wrong, and never contains a payload or a secret. The caller provides it,
 * and a function that fails fills it in. */
#pragma once

#include "base/attributes.h"

#include <stdbool.h>

struct error {
    char message[768];
    char hint[384];      /* what to do next; may be empty */
    bool is_users_input; /* the command line or the configuration is at fault */
};

/* Replaces the whole error. Returns false, so that a function can `return error_set(...)`. */
bool error_set(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* The same, followed by what errno says. */
bool error_set_errno(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Sets the hint. Returns false. */
bool error_hint(struct error *error, const char *format, ...) PRINTF_LIKE(2);
/* Puts "context: " before the message. Returns false. */
bool error_prefix(struct error *error, const char *format, ...) PRINTF_LIKE(2);
