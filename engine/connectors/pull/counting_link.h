/* Tells a link that only counts pages or records, such as `?page=3`, from one that names a key or a cursor,
 * such as `?after=1207`. Only the first kind skips or repeats records when the list moves. It keeps no state,
 * so any thread may use it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* `url` is that of a page with `record_count` records, at least one, and `next` is where its link leads. */
bool link_is_counting(const char *url, const char *next, int64_t record_count);
