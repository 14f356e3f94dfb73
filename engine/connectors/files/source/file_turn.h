/* Gives one file of the directory its turn, and decides whether later files may pass what is left of it.
 * files.c owns the poll, and lends it to these functions on the intake thread. */
#pragma once

#include "connectors/files/source/file_list.h"
#include "connectors/files/source/settings.h"

/* One look at the directory. */
struct files_poll {
    struct feed *feed;
    const struct files_source_settings *settings;
    DIR *directory;
    ARRAY_OF(const char *) waiting_names; /* of files whose rotated forms have something left to send */
    /* Those that were noted during a wait. One that this poll need not read from its copy has the id 0. */
    waiting_files versions;
    bool is_held;         /* files wait for an upload, or for a last line */
    struct error trouble; /* fails the poll, once the other files have had theirs */
};

/* Reads what can be read of the file now, and puts it away if that was all. Its `phase` has the outcome. */
MUST_CHECK bool file_take(struct files_poll *poll, struct file *file, struct error *error);

/* Whether a rotated form of this file, which must go before it, has something left. */
bool file_must_wait(const struct files_poll *poll, const struct file *file);

/* Says in `trouble` what is wrong with the listed file at `place`, which has something left. Returns whether
 * later files may pass it. */
bool file_let_pass(struct files_poll *poll, size_t place);
