#include "config/dead_letter.h"

#include "base/numbers.h"
#include "config/connector.h"

enum {
    CONCURRENCY = 64,
    BUFFER_BYTES_MAX = 16 * 1024 * 1024,
    ATTEMPTS = 10
};

char *dead_letter_route_name(const char *owner)
{
    return string_format("%s/dead-letter", owner);
}

struct route_settings dead_letter_route_of(const struct route_settings *route)
{
    static char any_grouping[] = ""; /* its groups come with its messages */
    const struct policy *policy = &route->policy;
    return (struct route_settings){
        .name = route->dead_letter_route,
        .identity_name = route->dead_letter_route,
        .stored_name = route->dead_letter_route,
        .owner = route->name,
        .source.kind = inbox_kind(),
        .grouping.spelling = any_grouping,
        .target = route->dead_letter,
        .notify = route->notify,
        .retention = route->retention,
        .policy = {.concurrency = CONCURRENCY,
                   .buffer_bytes = min_i64(policy->buffer_bytes, BUFFER_BYTES_MAX),
                   .lease_ms = policy->lease_ms,
                   .send_timeout_ms = route->dead_letter.timeout_ms,
                   .probe_every_ms = policy->probe_every_ms,
                   .retry = {.attempts = ATTEMPTS,
                             .backoff_ms = policy->retry.backoff_ms,
                             .max_backoff_ms = policy->retry.max_backoff_ms,
                             .doubt_wait_ms = DOUBT_WAIT_TIMEOUTS * route->dead_letter.timeout_ms,
                             .multiplier = policy->retry.multiplier}},
    };
}
