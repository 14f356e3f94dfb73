/* Commits the messages and the progress of a source without a broker. The store owns a connection, which it
 * opens when it has to. Every call blocks, and one thread at a time may use it. */
#pragma once

#include "base/error.h"
#include "config/settings.h"

struct intake_store;

/* Borrows its arguments. */
struct intake_store *intake_store_new(const struct database_settings *database,
                                      const struct route_settings *route, int32_t route_id,
                                      const struct log *log);
void intake_store_free(struct intake_store *store);
/* Does nothing if it has a connection. Every other call connects by itself. */
MUST_CHECK bool intake_store_connect(struct intake_store *store, struct error *error);

/* Takes the message, for the next commit or push. */
void intake_store_add(struct intake_store *store, struct message *message);
/* How many rows those would make, and whether they are enough for one transaction. */
int64_t intake_store_row_count(const struct intake_store *store);
bool intake_store_is_due(const struct intake_store *store);
/* Whether the route is below its `limits`. It counts at most once a second. */
MUST_CHECK bool intake_store_has_room(struct intake_store *store, bool *has_room, struct error *error);

/* Pushes. */

enum push_result {
    PUSH_ACCEPTED,
    PUSH_REPEATED,
    PUSH_CONFLICT, /* its key was used for another body */
};

struct push_key {
    bool is_given;
    struct digest key;
    struct digest body;
};

/* Commits what was added, with one key and one result for each. */
MUST_CHECK bool intake_store_push(struct intake_store *store, int64_t remember_ms,
                                  const struct push_key *keys, enum push_result *results,
                                  struct error *error);

/* Pulls and files. One process at a time has the route's feed, and every other's commit fails. */

enum feed_status {
    FEED_OURS,
    FEED_BUSY,
    FEED_NOT_DUE
};

/* How far the feed has come. Starts zeroed. */
struct feed_place {
    enum feed_status status;
    int64_t resets;
    int64_t ended_count; /* pulls that have run to their end */
    int64_t run;         /* the same until this pull ends */
    int64_t page;        /* pages done */
    char *cursor;        /* what the next page is asked by; may be NULL, as may the next three */
    char *watermark;
    char *last_page; /* a digest of its records */
    char *open_file;
};

void feed_place_deinit(struct feed_place *place);

/* `schedule` is JSON as siding._feed_is_due reads it, or NULL for now. Forgets what was added. */
MUST_CHECK bool intake_store_acquire(struct intake_store *store, const char *schedule,
                                     struct feed_place *place, struct error *error);
/* Commits what was added together with `progress`, which is JSON as siding._feed reads it. */
MUST_CHECK bool intake_store_commit(struct intake_store *store, const char *progress, struct error *error);
/* Renews the lease, if that is due. */
MUST_CHECK bool intake_store_keep(struct intake_store *store, struct error *error);
/* Shows a fault in the route's state while a poll tries something again. NULL clears it. */
void intake_store_note_fault(struct intake_store *store, const char *fault);
/* Releases the feed, and ignores a failure to do so. `trouble` is NULL for a poll that has succeeded or was
 * cut short. An unfinished pull goes on after `retry_ms`, or never if that is -1. */
void intake_store_release(struct intake_store *store, bool has_succeeded, const char *trouble,
                          int64_t retry_ms);
/* Releases it after a poll that could read its source, but could not accept the content. A pull with a
 * `schedule` starts anew soon, a few times, and `error` is replaced by one that also says when. */
void intake_store_release_refusing(struct intake_store *store, const char *trouble, const char *schedule,
                                   struct error *error);

/* What a SQL pull remembers is explained in sql/2_engine/pulled_ranges.sql. */

/* Release each text with free(). */
struct watermark_basis {
    char *column;
    char *type_name;
    char *origin;
};

/* `offered` is JSON as siding._feed_basis reads it. */
MUST_CHECK bool intake_store_basis(struct intake_store *store, const char *offered, bool rechecks,
                                   struct watermark_basis *basis, struct error *error);

struct pulled_range {
    int64_t id;
    int64_t place;
    char *after; /* NULL for the first */
    char *through;
    int64_t checksum; /* -1: none */
    bool is_newest;
    bool may_forget;
};

typedef ARRAY_OF(struct pulled_range) pulled_ranges;

void pulled_ranges_deinit(pulled_ranges *ranges);
/* Appends those that this pull is to compare. */
MUST_CHECK bool intake_store_ranges(struct intake_store *store, int32_t recheck_rows, pulled_ranges *ranges,
                                    struct error *error);
/* Appends the digests of a range's rows to `taken`, if they are recorded. */
MUST_CHECK bool intake_store_taken(struct intake_store *store, int64_t range_id, struct buffer *taken,
                                   bool *is_recorded, struct error *error);
