/* Recognises a file that was taken under another name, and has been rotated since. It runs on the intake
 * thread. */
#pragma once

#include "source/feed.h"
#include "store/files_store.h"

/* If the file was renamed, or is the copy of one that was then emptied, what was taken of that one counts for
 * it from now on. Replaces `*first_name`: NULL, or its name from before any rotation, to release with free().
 */
MUST_CHECK bool file_trace_rotation(struct feed *feed, int directory, const char *name, char **first_name,
                                    struct error *error);

/* Whether the file's first `size` bytes have that digest. */
MUST_CHECK bool file_starts_with(struct feed *feed, int descriptor, int64_t size, struct digest start,
                                 bool *does, struct error *error);
