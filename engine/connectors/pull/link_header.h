/* Finds a link to the next page in the Link header of RFC 8288, and resolves any such link. It keeps no
 * state, so any thread may use it. */
#pragma once

#include "base/bytes.h"
#include "base/error.h"

/* The target of the link with rel=next among `headers`, or NULL. Release it with free(). */
char *link_header_next(struct bytes headers);

/* Sets `next` to the path and query that `link` leads to from `url`, the page's own. Release it with free().
 * Fails if it leads to another scheme, host or port, which the pull's credentials are not meant for. */
MUST_CHECK bool link_resolve(const char *url, const char *link, char **next, struct error *error);
