/* Starts the requests that the core asks for, hands their outcomes back, and logs and counts them. The
 * route's worker owns it, and it runs on the route's loop. */
#pragma once

#include "core/dispatch.h"
#include "meter/meter.h"
#include "stages/outbound.h"

struct sender {
    struct dispatcher dispatcher;
    struct outbound *outbound;
    const struct log *log;
    struct meter *meter;
    int64_t delivered;
    int64_t failed;  /* a throttled request is not counted */
    int64_t no_rows; /* statements that touched none */
    struct log_limit throttled_limit;
    struct log_limit no_rows_limit;
    char *new_error; /* the latest failure, until somebody takes it */
};

void sender_init(struct sender *sender, struct event_base *base, const struct route_settings *route,
                 struct dispatcher dispatcher, const struct log *log);
void sender_deinit(struct sender *sender);

/* Fills the free slots. */
void sender_tick(struct sender *sender);
