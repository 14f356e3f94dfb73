/* Makes a call over an intake store's connection. It is private to the store. */
#pragma once

#include "store/intake_store.h"
#include "store/wire.h"

/* Both start the arguments with the route. The second adds the feed's lease, which the call renews. */
struct params *intake_begin_call(struct intake_store *store);
struct params *intake_begin_feed_call(struct intake_store *store);
/* Gives the answer's first row, which is valid until the next call. After a failure it connects anew. */
bool intake_call(struct intake_store *store, const char *function, int64_t row_count, struct row *row,
                 struct error *error);
/* Reads the column that says whether the lease was still this process's. */
MUST_CHECK bool intake_check_still_ours(struct row *row, struct error *error);
