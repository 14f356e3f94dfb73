/* A policy, messages and outcomes for the core's tests. */
#pragma once

#include "core/outcome.h"
#include "core/policy.h"
#include "message/message.h"
#include "unit.h"

#include <string.h>

static const struct outcome SUCCESS = {.class = OUTCOME_SUCCESS};
static const struct outcome PERMANENT = {.class = OUTCOME_PERMANENT, .summary = "HTTP 422"};
static const struct outcome TRANSIENT = {.class = OUTCOME_TRANSIENT, .summary = "HTTP 500"};
static const struct outcome OUTAGE = {.class = OUTCOME_OUTAGE, .summary = "HTTP 503"};
static const struct outcome THROTTLED = {.class = OUTCOME_THROTTLED, .summary = "HTTP 429"};

static const struct policy SAMPLE_POLICY = {
    .concurrency = 4,
    .buffer_bytes = 1 << 20,
    .lease_ms = 5000,
    .send_timeout_ms = 30000,
    .probe_every_ms = 5000,
    .retry = {.attempts = 3, .backoff_ms = 1000, .max_backoff_ms = 60000, .multiplier = 2},
};

/* A group is named by a letter, which is also the first byte of its hash. */
static inline struct message sample_message(char group, int64_t offset)
{
    struct message message = {.offset = offset, .group_hash.bytes = {(uint8_t)group}};
    memcpy(message.identity.bytes, &offset, sizeof offset);
    return message;
}

static inline struct message *sample_message_new(char group, int64_t offset)
{
    struct message draft = sample_message(group, offset);
    return message_new(&draft);
}
