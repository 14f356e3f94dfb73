/* Writes a group's key for a table, so that it can be read, and pasted into a shell as an argument. */
#pragma once

#include "base/bytes.h"

/* `spelling` is the key as the views show it. What is past `bytes_max` is cut off, with any closing quote. */
void key_append_for_shell(struct buffer *out, const char *spelling, size_t bytes_max);
