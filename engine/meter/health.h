/* This value says how well this process can now read a route's source. Threads pass it on by copying. */
#pragma once

#include "base/fault.h"

struct health {
    struct fault database;   /* why what is read cannot be committed */
    struct fault source;     /* why the broker cannot be read, or pushes cannot be listened for */
    bool source_is_assigned; /* this process owns what it cannot read, so no other can step in */
    bool has_streams;        /* it owns a partition or a queue */
    int64_t lag;             /* their messages that are not yet settled, or -1 if that is unknown */
};

#define HEALTH_WITHOUT_FAULT ((struct health){.lag = -1})
