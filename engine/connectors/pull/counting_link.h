/* Finds the number by which a link or a cursor may count pages or records, as in `?page=3`. Only such a link
 * skips or repeats records when the list moves. The keys of a list without gaps rise just as its offsets do,
 * so the number may still be a key: page_shifts.h tells that from the answers. This module keeps no state, so
 * any thread may use it. */
#pragma once

#include <stdint.h>

/* `url` is that of a page with `record_count` records, at least one, and `next` is that of the next page.
 * Returns the number in `next` that counts on, or the sum of several, or 0 if the link does not just count.
 */
int64_t link_count_of(const char *url, const char *next, int64_t record_count);
