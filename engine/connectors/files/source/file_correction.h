/* Finds the correction of a file that was set aside. Its name proves nothing, since the sender's next file
 * may have it too. A correction is what lies in the file's place aside. In the directory, it is only the very
 * same file moved back, one with all its bytes, or one that starts with the records that were taken of it.
 * This runs on the intake thread, and borrows its arguments. */
#pragma once

#include "connectors/files/source/file_turn.h"

/* Gives the file that was refused, or begun and not finished, its turn before all others. Sets `is_waiting`
 * unless they may follow. */
MUST_CHECK bool file_take_awaited(struct files_poll *poll, bool *is_waiting, struct error *error);
