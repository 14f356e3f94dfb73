/* Finds the correction of a file that was set aside. Its name proves nothing, since the sender's next file
 * may have it too. A correction is what lies in the file's place aside. In the directory, it is only the very
 * same file moved back, one with all its bytes, or one that starts with the records that were taken of it.
 * This runs on the intake thread, and borrows its arguments. */
#pragma once

#include "connectors/files/source/file_list.h"

struct correction {
    bool is_aside; /* the awaited file's place is taken */
    bool has_twin; /* what lies there was not read; see file_find_twin */
};

/* Reads what lies in the awaited file's place once that has changed and settled. `correction` starts zeroed.
 * Sets `trouble` if it cannot go on for a reason that its row does not give. */
MUST_CHECK bool file_take_correction(struct feed *feed, int directory, const struct awaited_file *awaited,
                                     struct correction *correction, struct error *trouble,
                                     struct error *error);

/* Whether the directory's `file` may be read in place of the awaited one, which does not lie aside. */
MUST_CHECK bool file_is_awaited(struct feed *feed, int directory, struct file *file,
                                const struct awaited_file *awaited, bool *is, struct error *error);
