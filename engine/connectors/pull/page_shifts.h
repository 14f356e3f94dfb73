/* Pages that are asked for by number or offset skip records when earlier ones leave the list, since the rest
 * then move up. So once a page has come, the one before it is asked for again, and compared. */
#pragma once

#include "connectors/pull/page_content.h"

struct page_shifts;

struct page_shifts *page_shifts_new(struct feed *feed);
void page_shifts_free(struct page_shifts *shifts);

/* Notes the page that was asked for at `url` and had `count` records. `known` are those whose digests are
 * known. */
void page_shifts_note(struct page_shifts *shifts, const char *url, size_t count, const record_digests *known);
/* For when page `number` has come, and is not yet committed. Fails if records lie between it and the page
 * that was noted. That proves something only if it was asked for after the noted one had come. */
MUST_CHECK bool page_shifts_check(struct page_shifts *shifts, int64_t number, const struct page_content *next,
                                  struct error *error);
