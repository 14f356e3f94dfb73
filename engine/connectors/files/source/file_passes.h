/* Reads through one open file, by bytes or by records, and fails if the file changes meanwhile. file_read
 * owns the reader, and lends it to these functions on the intake thread. */
#pragma once

#include "connectors/files/source/file_reader.h"

struct file_reader {
    struct feed *feed;
    struct found_file *file;
    const char *pass; /* for the progress */
    int64_t end;      /* where reading stops */
    struct file_facts facts;
    struct file_row row;
    struct buffer headers;
    struct buffer id; /* for the idempotency keys */
    const char *name; /* for its messages */
    bool is_checked;
    bool may_grow; /* while it is being read */
    struct digest tail;

    struct earlier_file earlier; /* zeroed unless this file may be a longer form of it */
    bool follows_archived;       /* that one has left the directory, so a same start proves less */
    bool has_earlier_bytes;      /* at its start */
    bool has_earlier_records;    /* by their bytes or their values, and there is at least one */
    bool has_corrected_record;   /* the earlier file is a correction, and its first record is among these */
    bool follows_correction;     /* the latest file of its name was a correction, and this is the sender's */
    bool overlaps;               /* it is refused for that, since it is no longer form of the correction */
    struct earlier_file awaited; /* zeroed unless the route waits for the rest of it */

    /* Of the present pass. */
    int64_t record_count;
    struct hasher *records;
    struct digest first_record;
};

static inline bool digests_equal(struct digest left, struct digest right)
{
    return bytes_equal(digest_bytes(&left), digest_bytes(&right));
}

/* Returns the digest of the last bytes that the file had when it was found. */
struct digest file_tail_digest(const struct found_file *file);
/* The input ends at the reader's `end`. */
struct input file_input(struct file_reader *reader);
/* Also appends the bytes to `content`, unless that is NULL. */
MUST_CHECK bool file_hash_bytes(struct file_reader *reader, int64_t from, int64_t to, struct hasher *hasher,
                                struct buffer *content, struct error *error);

/* Gives `each` every record, with the reader as its context. `pass` names the work in the progress. */
MUST_CHECK bool file_run_pass(struct file_reader *reader, const char *pass, record_fn *each,
                              struct error *error);
/* Counts and hashes a record of the present pass. */
void file_add_record(struct file_reader *reader, struct bytes body);
/* Runs a pass that only counts and hashes the records. */
MUST_CHECK bool file_count_records(struct file_reader *reader, struct error *error);
struct message file_draft(const struct file_reader *reader, struct bytes body);
/* Fails if the route refuses any record, or if records of a correction would go again. It hashes as many
 * records as the earlier file had, or all if it sets `overlaps`. */
MUST_CHECK bool file_check(struct file_reader *reader, struct error *error);

/* Compares the file with the latest of its name; see file_comparison.c. Returns FILE_TAKEN if it is to get a
 * row, and FILE_STUCK or FILE_UNREADABLE if that is only for the error. `content` is as for file_hash_bytes.
 */
enum file_fate file_compare(struct file_reader *reader, struct buffer *content, struct error *error);
