/* Takes one file in: its digest first, then a trial that finds what is wrong before anything is sent, then
 * its records, from where an earlier turn stopped, or from where the file ended before it grew. */
#pragma once

#include "batch/intake/feed.h"

#include <sys/stat.h>

enum file_fate {
    FILE_TAKEN,
    FILE_REPEATED,
    FILE_UNFINISHED, /* it has nothing new but an open line */
    FILE_UNREADABLE, /* the error says why, and so does its row */
    FILE_INTERRUPTED /* by the error, and to be tried again */
};

bool file_is_unchanged(const struct stat *before, const struct stat *now);

struct found_file {
    const char *name;
    int descriptor; /* -1 if it could not be opened */
    const struct stat *status;
    bool may_be_in_mid_line; /* it changed less than settle_line ago */
    bool has_open_line; /* set by the reader: it has grown by a line with no end, which was left for later */
};

/* For a file that could not be opened, `error` says why. */
enum file_fate file_read(struct feed *feed, struct found_file *file, struct error *error);
