#include "world.h"

#include <stdio.h>

enum {
    CHORES_EVERY_MS = 1000,
    PASSES_MAX = 1000
};

static bool is_runner(const struct process *process)
{
    return process->slot < RUNNERS_MAX;
}

static bool serve_sequencer(struct world *world, struct process *process)
{
    struct sequencer *sequencer = process->dispatcher.sequencer;
    const struct step *step = sequencer_next_step(sequencer);
    bool busy = step != NULL;
    if (step != NULL)
        store_step(world, process, step);
    for (struct stream_command command; sequencer_next_command(sequencer, &command); busy = true) {
        source_obey(world, process, &command);
        free(command.acks.items);
        free(command.reason);
    }
    return busy;
}

static void end_stages(struct world *world, const struct event *event)
{
    struct unread *unread = &event->process->unread;
    bool is_readable = traffic_is_readable(world, unread->mark->message);
    drain_read(event->process->dispatcher.drain, unread, is_readable ? string_copy("{}") : NULL,
               is_readable ? NULL : "refused");
    unread->claim = NULL;
}

/* Now and then a stage answers "later". */
static void serve_stages(struct world *world, struct process *process)
{
    while (process->unread.claim == NULL && drain_next_unread(process->dispatcher.drain, &process->unread)) {
        struct event end = {.fire = end_stages, .process = process};
        if (world_mishap(world, 20))
            world_after(world, world_between(world, 1, world->scenario.policy.send_timeout_ms), end);
        else
            end_stages(world, &end);
    }
}

static bool serve_drain(struct world *world, struct process *process)
{
    serve_stages(world, process);
    int64_t token = drain_next_plan(process->dispatcher.drain);
    if (token != 0)
        store_plan(world, process, token);
    const struct round *round = drain_next_round(process->dispatcher.drain);
    if (round != NULL)
        store_round(world, process, round);
    return token != 0 || round != NULL;
}

static bool serve_subscriber(struct world *world, struct process *process)
{
    bool busy = false;
    for (struct send send; dispatch_next(&process->dispatcher, &send); busy = true)
        target_send(world, process, &send);
    return (is_runner(process) && serve_sequencer(world, process)) || busy;
}

static void serve(struct world *world, struct process *process)
{
    for (int passes = 0; passes < PASSES_MAX; passes++) {
        bool busy = is_runner(process) && source_poll(world, process);
        judge_memory(world, process);
        busy |= serve_subscriber(world, process);
        busy |= serve_drain(world, process);
        if (!busy)
            return;
    }
    world_fail(world, "Progress", "%s never runs out of things to do", process->name);
}

static void wake(struct world *world, const struct event *event)
{
    (void)world;
    event->process->wake_ms = NEVER_MS;
}

static void sleep_until_needed(struct world *world, struct process *process)
{
    int64_t wake_ms =
        min_i64(flow_next_wake_ms(&process->flow), drain_next_wake_ms(process->dispatcher.drain));
    if (is_runner(process))
        wake_ms = min_i64(wake_ms, sequencer_next_wake_ms(process->dispatcher.sequencer));
    if (wake_ms <= process->flow.now_ms) {
        world_fail(world, "Progress", "%s spins: it asks to be woken in the past", process->name);
        return;
    }
    if (wake_ms != NEVER_MS)
        wake_ms -= process->clock_origin_ms;
    if (wake_ms != NEVER_MS && wake_ms != process->wake_ms)
        world_after(world, wake_ms - world->now_ms,
                    (struct event){.fire = wake, .process = process, .value = wake_ms});
    process->wake_ms = wake_ms;
}

/* Polling would hide a missed wake-up behind a short delay. So before a chore, which tells the core nothing,
 * it must have no work that it did not ask to be woken for. The drain may use a rate's tokens early. */
static void check_nothing_waits(struct world *world, struct process *process)
{
    if (process->wake_ms <= world->now_ms)
        return;
    if (serve_subscriber(world, process) ||
        (world->scenario.policy.sends_per_second == 0 && serve_drain(world, process)))
        world_fail(world, "Progress", "%s slept while it had work", process->name);
}

static void do_chores(struct world *world, const struct event *event)
{
    struct process *process = event->process;
    check_nothing_waits(world, process);
    judge_isolation(world);
    store_report(world, process);
    if (is_runner(process))
        source_tick(world, process);
    world_after(world, CHORES_EVERY_MS, *event);
}

static void start(struct world *world, const struct event *event)
{
    int slot = (int)event->value;
    if (world->slots[slot] != NULL || world->season == SEASON_END)
        return;
    struct process *process = world->slots[slot] = world_allocate(world, 1, sizeof *process);
    process->slot = slot;
    process->token = world_serial(world) << 20;
    process->clock_origin_ms = world_between(world, 0, 1 << 30);
    process->alive = true;
    if (world->tracing)
        snprintf(process->name, sizeof process->name, "%s%d", is_runner(process) ? "run" : "job",
                 (int)(process->token >> 20));
    TRACE(world, process, "starts");

    struct flow_control *flow = process->dispatcher.flow = &process->flow;
    flow_init(flow, &world->scenario.policy, is_runner(process), world->now_ms + process->clock_origin_ms);
    process->dispatcher.drain =
        drain_new(flow, is_runner(process) ? DRAIN_CONTINUOUS : DRAIN_ONCE, process->token);
    store_init(world, &process->store);
    if (is_runner(process)) {
        process->dispatcher.sequencer = sequencer_new(flow, world->scenario.traits);
        source_open(world, process);
    }
    world_after(world, 0, (struct event){.fire = do_chores, .process = process});
}

void process_start_later(struct world *world, int slot, int64_t delay_ms)
{
    world_after(world, delay_ms, (struct event){.fire = start, .value = slot});
}

void process_deinit(struct process *process)
{
    sequencer_free(process->dispatcher.sequencer);
    drain_free(process->dispatcher.drain);
    process->alive = false;
}

static void end(struct world *world, struct process *process, int64_t noticed_after_ms)
{
    process_deinit(process);
    world->slots[process->slot] = NULL;
    if (is_runner(process)) {
        broker_miss(world, process, noticed_after_ms);
        process_start_later(world, process->slot, world_between(world, 1, 1500));
    }
}

static bool has_stopped(const struct process *process)
{
    return drain_has_stopped(process->dispatcher.drain) &&
           (!is_runner(process) || sequencer_has_stopped(process->dispatcher.sequencer));
}

void process_handle(struct world *world, const struct event *event)
{
    struct process *process = event->process;
    if (!process->alive || (event->fire == wake && event->value != process->wake_ms))
        return;
    if (world->now_ms < process->frozen_until_ms) {
        /* What piled up is handled in any order. */
        world_after(world, process->frozen_until_ms - world->now_ms + world_between(world, 0, 3), *event);
        return;
    }
    flow_tick(&process->flow, world->now_ms + process->clock_origin_ms);
    if (event->fire != NULL)
        event->fire(world, event);
    serve(world, process);
    if (!has_stopped(process)) {
        sleep_until_needed(world, process);
        return;
    }
    TRACE(world, process, "exits");
    store_leave(world, process);
    if (process->stopping && world->season == SEASON_STORM)
        world_count(world, PATH_CLEAN_STOP);
    end(world, process, 0);
}

static void stop(struct world *world, const struct event *event)
{
    struct process *process = event->process;
    TRACE(world, process, "is asked to stop");
    process->stopping = true;
    drain_stop(process->dispatcher.drain);
    if (is_runner(process))
        sequencer_stop(process->dispatcher.sequencer);
}

void process_ask_to_stop(struct world *world, struct process *process)
{
    world_after(world, 0, (struct event){.fire = stop, .process = process});
}

void process_crash(struct world *world, struct process *process)
{
    TRACE(world, process, "crashes");
    world_count(world, PATH_CRASH);
    end(world, process, world_between(world, 0, world->scenario.session_ms));
}

void process_freeze(struct world *world, struct process *process, int64_t span_ms)
{
    if (world->now_ms < process->frozen_until_ms)
        return;
    TRACE(world, process, "freezes for %" PRId64 " ms", span_ms);
    world_count(world, PATH_FREEZE);
    process->frozen_until_ms = world->now_ms + span_ms;
    if (is_runner(process) && span_ms > world->scenario.session_ms)
        broker_miss(world, process, world->scenario.session_ms);
}
