/* Checks on bytes that are meant to be UTF-8. encoding.h turns other bytes into it. It keeps no state, so any
 * thread may use it. */
#pragma once

#include "base/bytes.h"

bool unicode_is_utf8(struct bytes text);
/* UTF-8 with no NUL, as PostgreSQL's text is. */
bool unicode_is_text(struct bytes text);
/* How many bytes at the start are such text. */
size_t unicode_text_size(struct bytes text);
/* Without the white space, no-break spaces, zero-width spaces and byte-order marks around it. */
struct bytes unicode_trim(struct bytes text);
