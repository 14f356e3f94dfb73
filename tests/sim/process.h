/* A process is a `siding run` or a `siding drain`: the real core, wired as the product wires it. */
#pragma once

#include "core/dispatch.h"
#include "source.h"
#include "store.h"

struct process {
    char name[16];
    int slot;
    int64_t token;
    int64_t clock_origin_ms;
    bool alive;
    bool stopping;
    int64_t frozen_until_ms;
    int64_t wake_ms; /* on the world's clock, like all that is not handed to the core */

    struct flow_control flow;
    struct dispatcher dispatcher;
    struct unread unread; /* The parked message that is in the stages, if it has a claim. */
    struct store store;
    struct reading readings[STREAMS_MAX];

    /* For the judge. */
    int requests_open;
    int marks_held;
    double recent_sends;
    int64_t last_send_ms;
    int64_t database_slow_until_ms;
};

void process_start_later(struct world *world, int slot, int64_t delay_ms);
/* Ticks flow control, fires the event, does what the core asks for, and sleeps as long as the core says. */
void process_handle(struct world *world, const struct event *event);
void process_ask_to_stop(struct world *world, struct process *process);
void process_crash(struct world *world, struct process *process);
void process_freeze(struct world *world, struct process *process, int64_t span_ms);
void process_deinit(struct process *process);
