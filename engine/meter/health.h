/* How a route's intake is in this process, as of now. */
#pragma once

#include "base/fault.h"

struct health {
    struct fault database;   /* why what is read cannot be committed */
    struct fault source;     /* why the broker cannot be read, or pushes cannot be listened for */
    bool source_is_assigned; /* this process holds what it cannot read, so no other can step in */
    bool has_streams;        /* it holds a partition or a queue */
    int64_t lag;             /* of those: messages that are not yet settled, or -1 if that is unknown */
};

#define HEALTH_WITHOUT_FAULT ((struct health){.lag = -1})
