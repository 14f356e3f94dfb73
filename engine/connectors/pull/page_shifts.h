/* Notices when a list moves between two pages that are asked for by number or offset. Records that leave the
 * list make the next page skip some, and records that are added at its front make the next page repeat some.
 * So once a page has come, the one before it is asked for again and compared. A pull owns its `page_shifts`,
 * and uses it on the intake thread. */
#pragma once

#include "connectors/pull/page_content.h"

struct page_shifts;

struct page_shifts *page_shifts_new(struct feed *feed);
void page_shifts_free(struct page_shifts *shifts);

/* Notes a page that was asked for at `url` and has been taken. For a pull that is resumed, its `records` may
 * have just the last one. */
void page_shifts_note(struct page_shifts *shifts, const char *url, const struct page_content *page);
/* Call this when page `number` has come from `url`, and before it is committed. It sets the page's
 * `pushed_count`. It fails if records may lie between this page and the noted one, or if it cannot tell which
 * have come again. That proves something only if this page was asked for after the noted one had come. */
MUST_CHECK bool page_shifts_check(struct page_shifts *shifts, int64_t number, const char *url,
                                  struct page_content *next, struct error *error);
