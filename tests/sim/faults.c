#include "faults.h"

#include "person.h"
#include "world.h"

/* Short, about as long as a lease, or long enough for a takeover. */
static int64_t draw_span_ms(struct world *world)
{
    const struct policy *policy = &world->scenario.policy;
    int64_t fence_ms = policy->lease_ms + policy->send_timeout_ms;
    if (random_percent(&world->random, 40))
        return fence_ms + world_between(world, -200, 2500);
    return world_between(world, 1, random_percent(&world->random, 50) ? 500 : fence_ms);
}

static void strike_process(struct world *world, enum fault_kind fault)
{
    int first = world_between(world, 0, SLOTS_MAX - 1);
    struct process *process = NULL;
    for (int i = 0; i < SLOTS_MAX && process == NULL; i++)
        process = world->slots[(first + i) % SLOTS_MAX];
    if (process == NULL)
        return;
    if (fault == FAULT_CRASH)
        process_crash(world, process);
    else if (fault == FAULT_FREEZE)
        process_freeze(world, process, draw_span_ms(world));
    else
        process_ask_to_stop(world, process);
}

static void spring_ambush(struct world *world, const struct event *event)
{
    struct process *process = event->subject;
    if (process->alive && event->value == FAULT_CRASH)
        process_crash(world, process);
    else if (process->alive)
        process_freeze(world, process, draw_span_ms(world));
}

void faults_ambush(struct world *world, struct process *process)
{
    enum fault_kind fault = random_percent(&world->random, 50) ? FAULT_CRASH : FAULT_FREEZE;
    if (world_mishap(world, world->scenario.fault_weights[fault]))
        world_after(world, world_between(world, 0, fault == FAULT_CRASH ? 40 : 10),
                    (struct event){.fire = spring_ambush, .subject = process, .value = fault});
}

static void end_reader(struct world *world, const struct event *event)
{
    struct process *process = event->subject;
    enum fault_kind fault = world->scenario.unrest.fault;
    if (fault == FAULT_COUNT)
        fault = RANDOM_ONE_OF(&world->random, FAULT_STOP, FAULT_CRASH, FAULT_REASSIGN);
    if (process->alive && fault == FAULT_STOP)
        process_ask_to_stop(world, process);
    else if (process->alive && fault == FAULT_CRASH)
        process_crash(world, process);
    else if (process->alive)
        broker_miss(world, process, 0);
}

bool faults_unsettle(struct world *world, struct process *process)
{
    const struct unrest *unrest = &world->scenario.unrest;
    if (world->season != SEASON_STORM || world->unrest_count == unrest->count)
        return false;
    world->unrest_count++;
    world_after(world, world_between(world, 0, unrest->within_ms),
                (struct event){.fire = end_reader, .subject = process});
    return unrest->is_fatal;
}

static void strike_database(struct world *world, enum fault_kind fault)
{
    bool down = fault == FAULT_DATABASE_OUTAGE;
    int64_t *until_ms = down ? &world->database.down_until_ms : &world->database.slow_until_ms;
    int64_t span_ms = draw_span_ms(world);
    TRACE(world, NULL, "the database is %s for %" PRId64 " ms", down ? "away" : "slow", span_ms);
    *until_ms = max_i64(*until_ms, world->now_ms + span_ms);
}

static void strike(struct world *world, const struct event *event)
{
    enum fault_kind fault = (enum fault_kind)event->value;
    int stream = world_between(world, 0, world->scenario.streams - 1);
    switch (fault) {
    case FAULT_CRASH:
    case FAULT_FREEZE:
    case FAULT_STOP:
        strike_process(world, fault);
        break;
    case FAULT_JOB:
        process_start_later(world, world_between(world, RUNNERS_MAX, SLOTS_MAX - 1), 0);
        break;
    case FAULT_DATABASE_OUTAGE:
    case FAULT_DATABASE_SLOW:
        strike_database(world, fault);
        break;
    case FAULT_FAILOVER:
        failover_begin(world, random_percent(&world->random, 40) ? world_between(world, 1, 200)
                                                                 : draw_span_ms(world));
        break;
    case FAULT_TARGET_OUTAGE:
        target_go_away(world, draw_span_ms(world));
        break;
    case FAULT_THROTTLE:
        target_throttle(world, draw_span_ms(world));
        break;
    case FAULT_REASSIGN:
        broker_reassign(world);
        break;
    case FAULT_BROKER_CRASH:
        broker_crash(world);
        break;
    case FAULT_COMPACT:
        broker_compact(world, stream);
        break;
    case FAULT_OFFSET_RESET:
        broker_reset_offset(world, stream);
        break;
    case FAULT_RECREATE:
        broker_recreate(world, stream);
        break;
    case FAULT_HOLD:
        person_hold(world);
        break;
    case FAULT_REPAIR:
        person_repair(world);
        break;
    case FAULT_PAUSE:
        person_pause(world);
        break;
    case FAULT_ROUTE_RESET:
        database_reset(world);
        break;
    case FAULT_OPEN_TRANSACTION:
        person_open_transaction(world);
        break;
    case FAULT_COUNT:
        break;
    }
}

void faults_start(struct world *world)
{
    const struct scenario *scenario = &world->scenario;
    int total = 0;
    for (int fault = 0; fault < FAULT_COUNT; fault++)
        total += scenario->fault_weights[fault];
    for (int i = 0; i < scenario->fault_count && total > 0; i++) {
        int fault = 0;
        for (int ticket = world_between(world, 0, total - 1); ticket >= scenario->fault_weights[fault];
             fault++)
            ticket -= scenario->fault_weights[fault];
        world_after(world, world_between(world, 0, scenario->storm_ms - 1),
                    (struct event){.fire = strike, .value = fault});
    }
}
