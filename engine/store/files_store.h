/* Keeps what the files source remembers of each file, over the connection of its intake store and on the same
 * thread. sql/2_engine/feed_files.sql has the rules. */
#pragma once

#include "store/intake_store.h"

/* The latest file of a name. */
struct earlier_file {
    int64_t id; /* 0: there is none */
    bool is_done;
    bool is_same_inode;
    bool is_growing; /* it was left in the directory, or brought back, for what it may gain */
    int64_t size;
    int64_t record_count;
    struct digest digest;
    struct digest records_digest; /* all zero if it is not known */
    bool is_reading;
    bool is_awaited;                /* some of it was taken, and the route waits for the rest */
    struct digest corrected_record; /* of its first record if it is a correction, and otherwise all zero */
    int64_t uncorrected_count;      /* of the records that had been taken before that correction */

    /* These describe a growing file whose new part could not be read. These may be set without an `id`. */
    bool is_stuck;
    int64_t given_up_size; /* when a person gave it up, or 0 */
    struct digest given_up_digest;
};

/* `inode` tells a file from every other that the directory has had, or is NULL. */
MUST_CHECK bool intake_store_earlier_file(struct intake_store *store, const char *name, const char *inode,
                                          struct earlier_file *earlier, struct error *error);

struct file_facts {
    const char *name;
    const char *inode;
    int64_t modified_ns;
    struct digest digest;
    int64_t size;
    int64_t grown_from;  /* the id of the earlier file, if this is a longer form of it; else 0 */
    int64_t taken_count; /* how many of its first records that one had */
    bool was_cut;        /* the next one was taken too, before its line was whole */
    bool is_stuck;       /* it grows, and what it has gained cannot be read */
    bool is_followed;    /* it is still being written */

    /* The route's settings that decide what counts as the same file. */
    bool is_same_by_content;
    bool is_same_by_arrival;
    bool has_archive;
};

struct file_row {
    int64_t id;
    bool is_done;
    bool is_repeat;             /* it is done, and was not merely left in the directory to grow */
    bool is_in_doubt;           /* it equals a correction, and only a person can tell whether it is new */
    char *first_name;           /* from before it was rotated, or NULL; release it with free() */
    int64_t record_count;       /* committed so far */
    struct digest first_digest; /* from before it grew */
    int64_t occurrence;         /* from 1, among the files with its name and that digest */
};

/* Finds the file's row, or makes one. */
MUST_CHECK bool intake_store_file(struct intake_store *store, const struct file_facts *facts,
                                  struct file_row *file, struct error *error);

/* The file that must go before all others: one that is being read, or was set aside. Starts zeroed. */
struct awaited_file {
    int64_t id;
    char *name; /* NULL: there is none */
    char *why;  /* why it was set aside, or NULL */
    bool is_reading;
    int64_t record_count;
    int copy_number; /* among the files of its name that lie aside; 0 if it was not set aside */
    bool grows;      /* it has stayed in the directory, and goes on from records that were taken */
    bool was_moved;  /* it has been moved aside */
    bool was_read;   /* It was read as far as possible, so only a change is worth another try. */

    /* These describe the file as it was last seen. */
    char *inode; /* or NULL */
    int64_t modified_ns;
    int64_t size;
    struct digest digest;
};

void awaited_file_deinit(struct awaited_file *file);
/* Replaces what `file` had. */
MUST_CHECK bool intake_store_awaited_file(struct intake_store *store, struct awaited_file *file,
                                          struct error *error);

/* Files that change their place; see sql/2_engine/feed_files_moved.sql. Release each text with free(). */

struct file_origin {
    char *first_name; /* NULL unless the file is known to have been rotated */
    int64_t id;       /* the file of another name that it may continue, or 0 */
    char *name;
    char *inode;
    int64_t size;
    struct digest digest;
};

/* `base` is the file's name without a rotation's number, or NULL. */
MUST_CHECK bool intake_store_file_origin(struct intake_store *store, const struct file_facts *facts,
                                         const char *base, struct file_origin *origin, struct error *error);
/* Records that the file does go on from `origin`, and sets its `first_name`. */
MUST_CHECK bool intake_store_file_rotated(struct intake_store *store, const struct file_facts *facts,
                                          struct file_origin *origin, struct error *error);

/* Whether a file that was made at `born_ns` has since had other content that the route knows of. */
MUST_CHECK bool intake_store_file_is_rewritten(struct intake_store *store, const struct file_facts *facts,
                                               int64_t born_ns, bool *is_rewritten, struct error *error);

/* Records what has become of a refused file that was not moved aside, and says whether that is news. */
MUST_CHECK bool intake_store_file_stayed(struct intake_store *store, int64_t id, const char *whereabouts,
                                         bool *is_news, struct error *error);

struct watched_file {
    char *name;   /* NULL: it is not watched */
    bool is_kept; /* beside the directory's files, and not in the archive */
    int64_t inode;
    int64_t size;
    bool is_over;
    char *home; /* the name under which it can go on in the directory, or NULL */
};

typedef ARRAY_OF(struct watched_file) watched_files;

MUST_CHECK bool intake_store_file_moved(struct intake_store *store, int64_t id, const char *name,
                                        const struct watched_file *watched, int64_t watch_ms,
                                        struct error *error);
MUST_CHECK bool intake_store_watched_files(struct intake_store *store, watched_files *files,
                                           struct error *error);
MUST_CHECK bool intake_store_watch_ended(struct intake_store *store, const struct watched_file *file,
                                         bool returns, struct error *error);

/* One complete version of a file that waits for a refused one. */
struct waiting_file {
    int64_t id;
    char *name;
    char *inode; /* or NULL */
    int64_t modified_ns;
    int64_t size;
    struct digest digest;
    char *copy_name;        /* or NULL */
    char *why_no_copy;      /* NULL if it has one */
    bool has_later;         /* another version of its name was noted since */
    bool equals_correction; /* one that was taken while it waited */
    bool was_read;
};

typedef ARRAY_OF(struct waiting_file) waiting_files;

struct waiting_totals {
    int64_t copy_count;
    int64_t copy_bytes;
};

/* These call the SQL functions in feed_files_waiting.sql, which says what they do. */

void waiting_files_deinit(waiting_files *files);
/* Replaces what `files` had. */
MUST_CHECK bool intake_store_waiting_files(struct intake_store *store, const struct file_facts *facts,
                                           const char *base, waiting_files *files, struct error *error);
MUST_CHECK bool intake_store_waiting_check(struct intake_store *store, const struct file_facts *facts,
                                           bool *was_read, struct waiting_totals *totals,
                                           struct error *error);
MUST_CHECK bool intake_store_waiting_add(struct intake_store *store, const struct file_facts *facts,
                                         const char *copy_name, const char *why_no_copy, struct error *error);
MUST_CHECK bool intake_store_waiting_copy_gone(struct intake_store *store, int64_t id, const char *why,
                                               bool is_lost, struct error *error);
MUST_CHECK bool intake_store_waiting_end(struct intake_store *store, int64_t id, const char *loss,
                                         struct error *error);
