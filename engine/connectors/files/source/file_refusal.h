/* What becomes of a route once it has refused a file. By default it reads no other, since any of them may
 * hold one of that file's groups. The database remembers the file, so every process waits for it. */
#pragma once

#include "connectors/files/source/file_reader.h"

/* Adds to `why` where the file belongs, and what ends the wait. Release the text with free(). */
char *file_refusal_explain(const struct feed *feed, const struct found_file *file, const char *why);
/* Appends the members of a file's progress that record why it is set aside, and have the route wait for it.
 */
void file_refusal_append(struct buffer *progress, const struct feed *feed, const struct found_file *file,
                         const char *why);
/* For before the file is moved. */
void file_refusal_log(struct feed *feed, const struct found_file *file, const char *why);

/* Sets aside a file that was being read, and is no longer there as it was. */
MUST_CHECK bool file_refuse_as_missing(struct feed *feed, int64_t id, const struct found_file *file,
                                       int64_t record_count, struct error *error);
