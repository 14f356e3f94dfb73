/* Text as editors and Windows programs save it. */
#pragma once

#include "base/bytes.h"

/* Whether a byte-order mark, or the zero bytes of UTF-16 or UTF-32, show how `text` is encoded. */
bool unicode_is_marked(struct bytes text);

/* Makes `text` UTF-8 with no byte-order mark. It then points into itself or into `scratch`. Unmarked text
 * is left alone and is not checked. Fails on malformed UTF-16 or UTF-32. */
MUST_CHECK bool unicode_to_utf8(struct bytes *text, struct buffer *scratch);

bool unicode_is_utf8(struct bytes text);
/* UTF-8 with no NUL, as PostgreSQL's text is. */
bool unicode_is_text(struct bytes text);
