/* The Link header of RFC 8288. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* Sets `next` to the path and query of the link with rel=next among `headers`, or to NULL. Release it with
 * free(). Fails if it leads to another scheme, host or port than `url`, the page's own. */
MUST_CHECK bool link_find_next(struct bytes headers, const char *url, char **next, struct error *error);
