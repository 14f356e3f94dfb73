/* Records how far a file has come, and why it was refused. By default a route reads no other file after a
 * refusal, since any of them may hold one of that file's groups. The database remembers the file, so every
 * process waits for it. These functions run on the intake thread, and borrow their arguments. */
#pragma once

#include "connectors/files/source/file_reader.h"

/* Adds to `why` where the file belongs, and what ends the wait. Release the text with free(). */
char *file_refusal_explain(const struct feed *feed, const struct found_file *file, const char *why);

struct file_progress {
    int64_t id; /* of the file's row */
    const char *state;
    int64_t record_count;
    struct bytes records_digest; /* absent if it is unchanged */
    const char *why;             /* it is set aside, or NULL */
    bool is_missing;
    struct bytes first_record_digest; /* absent if it is unchanged */
    int64_t overlapping_count;        /* all its records, if it is refused because some were taken before */
};

/* Commits the messages that were added to the store, together with the file's progress. */
MUST_CHECK bool file_commit(struct feed *feed, const struct found_file *file, struct file_progress progress,
                            struct error *error);
/* Call this before the file is moved. */
void file_refusal_log(struct feed *feed, const struct found_file *file, const char *why);

/* Records, and logs once, that a refused file that had stayed in the directory is no longer there. */
MUST_CHECK bool file_note_loss(struct feed *feed, const struct awaited_file *awaited, struct error *error);

/* Sets aside a file that was being read, and is no longer there as it was. */
MUST_CHECK bool file_refuse_as_missing(struct feed *feed, int64_t id, const struct found_file *file,
                                       int64_t record_count, struct error *error);
