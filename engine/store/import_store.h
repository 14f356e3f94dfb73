/* This is the database's side of `siding import`. Records are staged in temporary tables in any order, sorted
 * there, and parked in short transactions. The store owns its connection, and every call blocks. */
#pragma once

#include "base/error.h"
#include "config/settings.h"
#include "core/retry.h"
#include "message/message.h"

struct import_store;

/* Borrows its arguments. Unless `dry_run`, it waits briefly for another import of the route, then fails. The
 * caller frees the store whatever happens. */
MUST_CHECK bool import_store_open(const struct database_settings *settings,
                                  const struct route_settings *route, bool dry_run,
                                  struct import_store **store, struct error *error);
void import_store_free(struct import_store *store);

MUST_CHECK bool import_store_stage(struct import_store *store, const struct message *message,
                                   const struct failure *failure, struct error *error);

struct import_plan {
    int64_t messages; /* to be parked */
    int64_t bytes;
    int64_t groups;
    int64_t parked_groups; /* those among them that already have parked messages */
    int64_t without_key;   /* messages among them */
    int64_t batches;
    /* What the route has parked now. */
    int64_t route_messages;
    int64_t route_bytes;
};

/* Drops what is repeated or was imported before, and sorts the rest. Changes nothing that lasts. */
MUST_CHECK bool import_store_plan(struct import_store *store, struct import_plan *plan, struct error *error);

struct import_run {
    int32_t route_id;
    const char *topic;
    const char *note; /* may be NULL */
    /* Both start at zero, and are kept up by each batch. */
    int64_t history_id;
    int64_t parked;
};

/* Batches count from 1, and must be parked in that order. */
MUST_CHECK bool import_store_park(struct import_store *store, int64_t batch, struct import_run *run,
                                  struct error *error);
