/* While a route waits for a refused file or for an upload, the sender may overwrite the files that wait. So
 * each complete version is noted in the database and copied, and one that was overwritten is read from its
 * copy when the wait ends. These functions run on the intake thread. The caller owns `versions`, and lends
 * the other arguments. */
#pragma once

#include "connectors/files/source/file_list.h"
#include "connectors/files/source/file_reader.h"

/* Notes and copies each listed file that is complete and has not been read. */
MUST_CHECK bool file_keep_waiting(struct feed *feed, int directory, struct error *error);

/* Replaces `versions` by the noted ones, oldest first, and forgets those that have been read. */
MUST_CHECK bool file_load_waiting(struct feed *feed, waiting_files *versions, struct error *error);

/* Makes each copy again that has been deleted, or records that it is gone. Renews `versions` in that case. */
MUST_CHECK bool file_restore_copies(struct feed *feed, int directory, waiting_files *versions,
                                    struct error *error);

/* Returns the unfinished upload that has overwritten this version and may yet go on from it, or NULL. */
const struct file *file_possible_retry(const struct feed *feed, const struct waiting_file *version);

/* Whether the directory no longer has this version. */
bool file_is_overwritten(const struct feed *feed, const struct waiting_file *version);

/* Reads an overwritten version from its copy. One without a copy is refused, so that the route waits for it.
 * So is one that has vanished, with no sign that the sender's next file replaced it. Its copy is left. */
MUST_CHECK bool file_take_overwritten(struct feed *feed, const struct waiting_file *version, bool is_begun,
                                      struct error *error);
