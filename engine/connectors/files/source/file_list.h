/* Lists the directory's files, with what earlier polls found out
 * about them. The feed owns the list, and only the intake thread uses it. */
#pragma once

#include "base/table.h"
#include "source/feed.h"
#include "store/files_store.h"

#include <dirent.h>
#include <sys/stat.h>

/* Where an attempt has left a file. It holds while the file is unchanged. */
enum file_phase {
    PHASE_UNREAD,
    PHASE_IN_MID_LINE, /* its last line waits for settle_line */
    PHASE_DOUBTED,     /* all of it does */
    PHASE_WRITTEN,     /* it waits for its writer */
    PHASE_FOLLOWED,    /* all of it is taken, and its writer may add more */
    PHASE_STUCK,       /* it has grown by something that cannot be read */
    PHASE_GIVEN_UP,    /* it has changed since a person gave it up, and holds back no other */
    PHASE_DEALT_WITH,
    PHASE_GONE, /* it was moved away, so it is read again if somebody puts it back */
};

struct file {
    struct table_entry entry; /* by its name */
    char *name;
    char *first_name; /* from before it was rotated, or NULL */
    char *reason;     /* why it waits or is stuck, or NULL */
    struct stat status;
    int64_t unchanged_since_ms;
    int64_t pending_since_ms;
    int64_t closed_since_ms; /* each look since has found it closed, at the end of a line */
    int64_t differs_from;    /* the id of an awaited file that it was found not to be, or 0 */
    int64_t begun_ns;        /* when its content began to arrive; 0 until file_order.c has found that out */
    int64_t place_ns;        /* by which it is sorted; it only ever moves forward in the order */
    enum file_phase phase;
    bool had_writer; /* when its beginning was found out */
    bool is_log;     /* its whole lines are taken while it is written */
    bool is_traced;
    bool is_noted;      /* as waiting for another file */
    bool was_read;      /* as it is, by any process; this is only found out while files wait */
    bool is_unfinished; /* an earlier poll stopped in it */
};

struct known_files {
    ARRAY_OF(struct file *) list;
    struct table by_name;
    int64_t resets;
};

/* Replaces the feed's `memory` by a struct known_files, which file_order_sort then sorts. */
MUST_CHECK bool file_list_renew(struct feed *feed, DIR *directory, struct error *error);

/* Returns NULL if it is not listed. */
struct file *file_list_find(const struct known_files *known, const char *name);

/* Whether the directory has a rotated form of this file that is unread, or newer than the list. */
bool file_list_lacks_rotation(const struct feed *feed, DIR *directory, const char *name);
void known_files_free(void *memory);
