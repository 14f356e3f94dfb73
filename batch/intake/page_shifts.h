/* Pages that are asked for by number or offset skip records when earlier ones leave the list, since the rest
 * then move up. So once a page has come, the one before it is asked for again, and compared. */
#pragma once

#include "batch/intake/page_content.h"

struct page_shifts;

struct page_shifts *page_shifts_new(struct feed *feed);
void page_shifts_free(struct page_shifts *shifts);

/* Notes page `number`, which was asked for at `url` and had `count` records. `known` are those whose digests
 * are known. Call it for each page in turn. */
void page_shifts_note(struct page_shifts *shifts, int64_t number, const char *url, size_t count,
                      const record_digests *known);
/* For when page `number` has come. Fails if records have moved up onto an earlier page. With pages in
 * parallel, it leaves as many answers open as the pull does, unless this one `is_last`. */
MUST_CHECK bool page_shifts_check(struct page_shifts *shifts, int64_t number, bool is_last,
                                  struct error *error);
