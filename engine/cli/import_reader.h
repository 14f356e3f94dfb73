/* Turns the records of a dead-letter topic back into the messages that they were, and stages them. */
#pragma once

#include "store/import_store.h"

struct import_choice {
    const char *topic;
    bool any_topic;             /* also records that came from a topic which the route does not read */
    const char *consumer_group; /* unless NULL, not records that another group failed on */
};

struct import_counts {
    int64_t read;
    int64_t left_out;       /* by the choice, or by the route's filter */
    int64_t without_origin; /* staged, but with the dead-letter topic as their origin */
};

MUST_CHECK bool import_read(const struct route_settings *route, struct import_choice choice,
                            struct import_store *store, struct import_counts *counts, struct error *error);

bool route_reads_topic(const struct route_settings *route, struct bytes topic);
