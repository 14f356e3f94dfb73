/* Moves files out of the directory, and watches those to which a program may still be writing. It runs on
 * the intake thread, and borrows its arguments. */
#pragma once

#include "connectors/files/source/file_reader.h"

/* To the archive, if there is one, or with a `reason` aside. A file that has changed since it was read
 * is left for the next poll. A correction leaves its place in any case, so that nobody sends it again. */
MUST_CHECK bool file_put_away(struct feed *feed, int directory, const struct found_file *file,
                              const char *reason, bool *is_gone, struct error *error);

/* For a correction that cannot be read either. */
MUST_CHECK bool file_leave_aside(struct feed *feed, const struct found_file *file, const char *reason,
                                 struct error *error);

/* Files of one name lie aside as NAME, NAME.2 and so on. Release the path with free(). */
char *file_aside_path(const struct feed *feed, const char *name, int number);
int file_next_aside_number(const struct feed *feed, const char *name);

/* Where the copy of a waiting file lies. Release the path with free(). */
char *file_waiting_path(const struct feed *feed, const char *copy_name);
MUST_CHECK bool file_copy_to_waiting(const struct feed *feed, int descriptor, const char *path,
                                     struct error *error);

/* Brings back each watched file that has grown. Sets `trouble` for one that cannot come back. */
MUST_CHECK bool file_watch_archive(struct feed *feed, int directory, struct error *trouble,
                                   struct error *error);
