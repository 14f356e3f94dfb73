/* Tells which of the rows in a range of watermarks a SQL pull has not taken yet. It does no I/O. The pull
 * owns each struct, on the intake thread. */
#pragma once

#include "base/bytes.h"
#include "base/memory.h"
#include "connectors/pull/settings.h"

enum {
    GONE_ROWS_MAX = 100000 /* that one range remembers although the source no longer has them */
};

/* What is remembered of a row: three digests, and nothing of its data. */
struct row_print {
    uint64_t watermark;
    uint64_t key; /* with the watermark; 0 if it has none */
    uint64_t content;
    bool is_gone; /* the source lacked it at an earlier comparison */

    /* Of the comparison in hand. */
    bool is_paired;
    bool shares_key;
    bool is_known; /* so it is not sent */
};

/* Each starts zeroed. Release `items` with free(). */
typedef ARRAY_OF(struct row_print) row_prints;

/* `key` may be NULL. */
struct row_print row_print_of(const char *watermark, const char *key, const char *content);

struct taken_rows {
    row_prints prints; /* those that no row has been paired with so far */
    enum changed_rows changed_rows;
    bool watermark_is_integer;
    bool has_ties; /* two of the range's rows have shared a watermark */
};

void taken_rows_init(struct taken_rows *taken, struct bytes stored, enum changed_rows changed_rows,
                     bool watermark_is_integer);
void taken_rows_deinit(struct taken_rows *taken);

/* Sets `is_known` in those of `rows` that were taken before. Rows with one watermark must come in one call.
 * Returns false if a row may be either a new one or an edit of one that was taken. */
MUST_CHECK bool taken_rows_recognize(struct taken_rows *taken, row_prints *rows);

/* At the end of the range, adds to `rows` those that the source no longer has, in case they come back. */
void taken_rows_keep_gone(const struct taken_rows *taken, row_prints *rows);

/* Appends what taken_rows_init reads. It sorts `prints`, so that the same rows give the same bytes. */
void row_prints_store(row_prints *prints, struct buffer *out);
