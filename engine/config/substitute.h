/* Replaces ${NAME}, ${NAME:-default} and ${file:PATH} within one value, and $${ with a literal ${. It keeps
 * no state, so any thread may call it. */
#pragma once

#include "config/environment.h"

/* Appends the result, which is UTF-8 if `text` is, and holds no NUL. What is put in is not searched again.
 * An error names the variable or the file, and quotes nothing else. */
MUST_CHECK bool substitute(const char *text, const struct environment *environment, struct buffer *out,
                           struct error *error);
