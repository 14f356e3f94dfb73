/* Replaces parked batches by the parts into which the drain has split them, with siding._record_parts. It
 * belongs to the route's thread, and has one call open at a time. */
#pragma once

#include "core/drain.h"
#include "store/link.h"

struct parts_store;

/* Borrows the link, which must be freed first. `recorded` is called on the loop after each commit. */
struct parts_store *parts_store_new(struct link *link, int32_t route_id, void (*recorded)(void *context),
                                    void *context);
void parts_store_free(struct parts_store *store);

/* Copies the parts of `whole` into the next call. Neither this nor the next may be used while a call is open.
 */
void parts_store_add(struct parts_store *store, const struct unread *unread, const struct message *whole);
/* A large call may take longer than `database.timeout`. */
void parts_store_commit(struct parts_store *store, bool is_large);
