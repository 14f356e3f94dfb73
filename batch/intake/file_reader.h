/* Takes one file in: its digest first, then a trial that finds what is wrong before anything is sent, then
 * its records, from where an earlier turn stopped. */
#pragma once

#include "batch/intake/feed.h"

#include <sys/stat.h>

enum file_fate {
    FILE_TAKEN,
    FILE_REPEATED,
    FILE_UNREADABLE, /* the error says why, and so does its row */
    FILE_INTERRUPTED /* by the error, and to be tried again */
};

bool file_is_unchanged(const struct stat *before, const struct stat *now);

/* `descriptor` is -1 for a file that could not be opened, and `error` then says why. */
enum file_fate file_read(struct feed *feed, const char *name, int descriptor, const struct stat *status,
                         struct error *error);
