/* Takes one file in. It finds the file's digest, checks all of it before anything is sent, and then
 * commits its records, from where an earlier poll stopped or from where the file ended before it grew. It
 * runs on the intake thread, and the caller owns the descriptor. */
#pragma once

#include "connectors/files/source/file_status.h"
#include "source/feed.h"
#include "store/files_store.h"

enum file_fate {
    FILE_TAKEN,
    FILE_REPEATED,
    FILE_KNOWN,      /* it was left to grow, and has gained no whole line */
    FILE_UNFINISHED, /* nothing of it can be taken yet; the error says why */
    FILE_UNREADABLE, /* the error says why, and so does its row */
    FILE_STUCK,      /* the same, of a file that grows and must stay where it is */
    FILE_MISMATCHED, /* it has the name of the awaited file, and is not its rest; the error says why */
    FILE_GIVEN_UP,   /* it has changed since a person gave it up */
    FILE_INTERRUPTED /* by the error, and to be tried again */
};

struct found_file {
    const char *name;
    int descriptor; /* -1 if it could not be opened */
    const struct stat *status;
    enum file_writers writers;
    bool is_busy;            /* it has a writer, or has not settled */
    bool may_be_in_mid_line; /* it changed less than settle_line ago */
    bool may_be_a_copy;      /* it is named like a rotated form of another file, and not known to be one */
    bool was_long_closed;    /* for settle_line, each look has found it closed, at the end of a line */
    const char *aside_path;  /* where it lies if it is a correction or a kept copy, and otherwise NULL */
    int aside_number;        /* of that place; see file_aside_path */
    bool is_kept_copy; /* of a file that was overwritten while it waited; aside_number is then the next free
                          one */
    const char *why_aside; /* of a correction: why the file in its place was refused, or NULL */

    /* Set by the reader. */
    bool is_corrected_in_place; /* it cannot be read, and its correction belongs in the directory */
    bool ends_in_whole_line;
    bool has_open_line;      /* it has grown by a line with no end, which was left for later */
    bool has_namesake;       /* a file of its name was taken before */
    bool replaces_its_start; /* it is taken as a longer form of a file that it has replaced */
    int64_t row_id;
};

/* For a file that could not be opened, `error` says why. */
enum file_fate file_read(struct feed *feed, struct found_file *file, struct error *error);
