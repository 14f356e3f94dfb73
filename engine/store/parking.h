/* Writes messages as the arguments of siding._park. It is private to the store, and belongs to whoever is
 * making the call. */
#pragma once

#include "base/memory.h"
#include "base/table.h"
#include "store/values.h"

struct parking {
    struct param *columns; /* from p_group_keys to p_lent */
    struct param *readings;
    struct table lanes;
    ARRAY_OF(struct table_entry *) entries;
};

/* Adds those parameters. Set `readings` before adding a message. */
void parking_init(struct parking *parking, struct params *params);
void parking_deinit(struct parking *parking);

/* Adds the message, or its parts. `stream` counts from 1. A refusal stands in for a NULL `failure`. */
void parking_add(struct parking *parking, const struct message *message, const struct failure *failure,
                 size_t stream, bool lent);
