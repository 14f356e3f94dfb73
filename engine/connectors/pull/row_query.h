/* Asks a SQL pull's source for rows and checksums, by statements that are wrapped around the user's
 * query. A row_query owns its connection, and blocks the thread that opened it. */
#pragma once

#include "connectors/pull/settings.h"
#include "store/intake_store.h"
#include "store/session.h"

/* A checksum is the sum of its rows' hashes, cut to these bits. */
#define CHECKSUM_MASK ((INT64_C(1) << 62) - 1)

/* Starts zeroed. */
struct row_query {
    struct session *session;
    const struct sql_pull_settings *settings;
    /* The watermark's type. Types whose values read alike, such as integer and bigint, share one name. */
    char *type_name;
    bool watermark_is_integer;
    char *origin; /* the value of `start`, which may be a word such as today */

    /* Pieces of SQL. */
    char *subquery;
    char *watermark;
    char *watermark_identity;
    char *key; /* NULL if the result lacks the primary key of the watermark's table */
    char *tie_break;
    char *hash;
    char *table; /* where the watermark comes from, if it may be null there; else NULL */
    char *table_column;
};

/* Connects, takes the snapshot that every later statement reads, and finds out what the query returns.
 * `go_on` is as for session_set_patience, and may be NULL. */
MUST_CHECK bool row_query_open(struct row_query *query, const struct pull_settings *settings,
                               bool (*go_on)(void *context), void *context, struct error *error);
void row_query_deinit(struct row_query *query);

/* Fails if the watermark's table has a row in which it is null, since `> $1` hides that row. */
MUST_CHECK bool row_query_check_nulls(const struct row_query *query, bool has_seen_one, struct error *error);

/* Ranges that follow one another. */
struct span {
    const struct pulled_range *ranges;
    size_t count;
};

/* Sets one checksum for each range. */
MUST_CHECK bool row_query_checksums(const struct row_query *query, struct span span, int64_t *checksums,
                                    struct error *error);

/* The columns of the rows that the next two functions stream, in the watermark's order. */
enum row_column {
    ROW_JSON,
    ROW_WATERMARK,
    ROW_WATERMARK_IDENTITY, /* the same text for one value, whatever the session's time zone is */
    ROW_KEY,
    ROW_HASH,
    ROW_RANK,  /* equal for equal watermarks, even if their texts differ */
    ROW_RANGE, /* its index in the span */
};

/* The rows of the ranges that are `wanted`, of which there must be one. */
MUST_CHECK bool row_query_stream_ranges(const struct row_query *query, struct span span, const bool *wanted,
                                        rows_fn *take, void *context, struct error *error);
/* The rows beyond `watermark`, or all if that is NULL, and last any that have none. */
MUST_CHECK bool row_query_stream_beyond(const struct row_query *query, const char *watermark, rows_fn *take,
                                        void *context, struct error *error);
