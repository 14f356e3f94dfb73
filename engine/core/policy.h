/* A policy has the numbers that govern a route. The route's settings own it and fill it in. It is constant
 * from then on, so any thread may read it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct selector;

enum {
    DOUBT_WAIT_TIMEOUTS = 3 /* retry.doubt_wait, unless it is set, is this many of the target's timeouts */
};

struct retry_policy {
    int32_t attempts;             /* counts the first try */
    struct selector *attempts_by; /* where a message may bring a number of its own, or NULL */
    int32_t immediate;            /* further tries in memory before a message is parked */
    int64_t backoff_ms;
    int64_t max_backoff_ms;
    double multiplier;
    /* After a try whose fate is unknown, the group's next message waits this long. */
    int64_t doubt_wait_ms;
    bool skips_exhausted; /* A message that has no attempts left is skipped, and does not block its group. */
};

/* Zero means no limit. */
struct limits {
    int64_t message_bytes;
    int64_t parked_messages;
    int64_t parked_bytes;
    int64_t parked_age_ms;
};

struct policy {
    int32_t concurrency;
    int64_t buffer_bytes;
    int64_t lease_ms;
    int64_t send_timeout_ms; /* the target's timeout */
    int64_t probe_every_ms;
    double sends_per_second; /* 0: no limit */
    bool scheduled_drain;
    bool accepts_spread; /* spread: unordered */
    bool one_group;      /* group_by: none */
    bool table_only;     /* no message goes straight to the target */
    struct retry_policy retry;
    struct limits limits;
};
