/* What becomes of a route once it has refused a file. By default it reads no other, since any of them may
 * hold one of that file's groups. The database remembers the file, so every process waits for it. */
#pragma once

#include "batch/intake/feed.h"

/* Appends the members of a file's progress that record why it is set aside, and have the route wait for it.
 */
void file_refusal_append(struct buffer *progress, const struct feed *feed, const char *name, const char *why);

/* Sets aside a file that was being read, and is no longer there as it was. */
MUST_CHECK bool file_refuse_as_missing(struct feed *feed, int64_t id, const char *name, int64_t record_count,
                                       struct error *error);

/* Whether the directory's file of that name can be the awaited one. While that still lies aside, it may as
 * well be the sender's next. */
bool file_may_be_put_back(const struct feed *feed, const struct awaited_file *file, struct error *trouble);
