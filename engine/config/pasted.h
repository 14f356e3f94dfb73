/* Finds the invisible characters and the like that pasting from a web page or a chat leaves in a file. It
 * keeps no state, so any thread may call it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Whether it holds a no-break or a zero-width space. */
bool pasted_has_hidden_space(struct bytes text);

/* Fails if the line, counted from 1, has such a space, is indented with a tab, or is a Markdown fence. */
MUST_CHECK bool pasted_check_line(struct bytes file, size_t line, struct error *error);
