#include "world.h"

#include "faults.h"
#include "person.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    BLOCK_BYTES = 64 * 1024,
    EVENTS_MAX = 100000,
    CALM_WITHIN_MS = 45000,     /* for takeovers and back-off, */
    CALM_PER_MESSAGE_MS = 1500, /* and for a rate limit or a small table */
    CALM_DOUBTS = 3,            /* and for so many waits after a doubt */
    STOP_WITHIN_MS = 1000,      /* beyond the send timeout */
    SILENT_BROKER_MS = 1500,    /* and beyond the wait for a queue whose connection is dead */
    INSPECT_EVERY_MS = 300
};

#define PLANT_NAME(name, text) text,
const char *const PLANT_NAMES[PLANT_COUNT] = {PLANTS(PLANT_NAME)};

enum plant plant_named(const char *name)
{
    enum plant plant = PLANT_NONE;
    while (plant < PLANT_COUNT && strcmp(name, PLANT_NAMES[plant]) != 0)
        plant++;
    return plant;
}

void world_after(struct world *world, int64_t delay_ms, struct event event)
{
    event.at_ms = world->now_ms + delay_ms;
    struct event *place = ARRAY_PUSH(world->agenda);
    for (; place > world->agenda.items && place[-1].at_ms <= event.at_ms; place--)
        *place = place[-1];
    *place = event;
}

void *world_allocate(struct world *world, size_t count, size_t size)
{
    size_t bytes = (count * size + 15) / 16 * 16;
    if (bytes >= world->block_left) {
        world->block_left = bytes + BLOCK_BYTES;
        *ARRAY_PUSH(world->blocks) = memory_resize(NULL, world->block_left, 1);
    }
    world->block_left -= bytes;
    return memset(world->blocks.items[world->blocks.count - 1] + world->block_left, 0, bytes);
}

void *world_copy(struct world *world, const void *original, size_t size)
{
    return size == 0 ? NULL : memcpy(world_allocate(world, 1, size), original, size);
}

void world_fail(struct world *world, const char *promise, const char *format, ...)
{
    if (world->broken != NULL)
        return;
    world->broken = promise;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(world->detail, sizeof world->detail, format, arguments);
    va_end(arguments);
}

void world_trace(const struct world *world, const struct process *process, const char *format, ...)
{
    printf("%7.3f  %-7s ", (double)world->now_ms / 1000, process == NULL ? "" : process->name);
    va_list arguments;
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    putchar('\n');
}

static void describe(const struct world *world)
{
    const struct scenario *scenario = &world->scenario;
    const struct policy *policy = &scenario->policy;
    printf("%d messages (m) in %d groups (g) on %d %s (s), %d runners; prefetch %d, ids %d\n",
           scenario->messages, scenario->groups, scenario->streams,
           scenario->traits.kind == STREAM_LOG ? "partitions" : "queues", scenario->runners,
           scenario->traits.prefetch, scenario->has_ids);
    printf("concurrency %d, buffer %" PRId64 ", lease %" PRId64 " ms, timeout %" PRId64
           " ms, rate %g, scheduled %d\n",
           policy->concurrency, policy->buffer_bytes, policy->lease_ms, policy->send_timeout_ms,
           policy->sends_per_second, policy->scheduled_drain);
    printf("arrangement %d, with a wait of %d ms\n", scenario->arrangement, scenario->wait_ms);
    printf("doubt wait %" PRId64 " ms; %d groups spread; %d%% keyless; %d readers end early\n",
           policy->retry.doubt_wait_ms, scenario->spread_groups, scenario->keyless_percent,
           scenario->unrest.count);
    printf("attempts %d, immediate %d, back-off %" PRId64 " ms; limits: %" PRId64 " messages, %" PRId64
           " bytes, %" PRId64 " a message\n",
           policy->retry.attempts, policy->retry.immediate, policy->retry.backoff_ms,
           policy->limits.parked_messages, policy->limits.parked_bytes, policy->limits.message_bytes);
}

static void check_stopped(struct world *world, const struct event *event)
{
    (void)event;
    for (int slot = 0; slot < SLOTS_MAX; slot++) {
        if (world->slots[slot] != NULL)
            world_fail(world, "Progress", "%s does not stop", world->slots[slot]->name);
    }
    world->finished = true;
}

static void begin_end(struct world *world)
{
    TRACE(world, NULL, "all has drained");
    world->season = SEASON_END;
    int64_t thawed_ms = world->now_ms;
    int64_t silent_ms = 0;
    for (int slot = 0; slot < SLOTS_MAX; slot++) {
        if (world->slots[slot] != NULL) {
            thawed_ms = max_i64(thawed_ms, world->slots[slot]->frozen_until_ms);
            if (source_is_cut_off(world->slots[slot]))
                silent_ms = SILENT_BROKER_MS;
            process_ask_to_stop(world, world->slots[slot]);
        }
    }
    int64_t from_ms = max_i64(thawed_ms, store_well_at_ms(world));
    world_after(world,
                from_ms - world->now_ms + silent_ms + world->scenario.policy.send_timeout_ms + STOP_WITHIN_MS,
                (struct event){.fire = check_stopped});
}

/* The event's value is the instant by which all must have drained. */
static void inspect(struct world *world, const struct event *event)
{
    int open = judge_first_open(world);
    bool table_empty = database_is_empty(&world->database);
    if (open < 0 && table_empty && broker_is_settled(world) && failover_is_over(world)) {
        begin_end(world);
    } else if (world->now_ms > event->value) {
        if (open >= 0)
            world_fail(world, "Progress", "m%d never arrives", open);
        world_fail(world, "Progress", "the %s never drains", table_empty ? "broker" : "table");
    } else {
        person_tidy(world);
        traffic_nudge(world);
        world_after(world, INSPECT_EVERY_MS, *event);
    }
}

/* A message without a trusted id is parked once more each time that a queue hands it back. */
static int64_t count_parked_copies(const struct database *database)
{
    bool is_seen[MESSAGES_MAX] = {false};
    int64_t count = 0;
    for (int number = 0; number < GROUPS_MAX; number++) {
        for (const struct row *row = database->groups[number].rows; row != NULL; row = row->next) {
            count += is_seen[traffic_number(&row->identity)];
            is_seen[traffic_number(&row->identity)] = true;
        }
    }
    return count;
}

/* Each copy has to be sent in its turn, and may use up its attempts. */
static int64_t calm_within_ms(const struct world *world)
{
    const struct retry_policy *retry = &world->scenario.policy.retry;
    return CALM_WITHIN_MS + CALM_PER_MESSAGE_MS * world->scenario.messages +
           CALM_DOUBTS * retry->doubt_wait_ms +
           count_parked_copies(&world->database) * retry->attempts * retry->max_backoff_ms;
}

static void begin_calm(struct world *world, const struct event *event)
{
    (void)event;
    TRACE(world, NULL, "the faults end");
    world->season = SEASON_CALM;
    world_after(world, 0, (struct event){.fire = inspect, .value = world->now_ms + calm_within_ms(world)});
}

static void play(struct world *world)
{
    for (int events = 0; !world->finished && world->broken == NULL; events++) {
        REQUIRE(world->agenda.count > 0);
        struct event event = world->agenda.items[--world->agenda.count];
        world->now_ms = event.at_ms;
        if (event.process == NULL)
            event.fire(world, &event);
        else
            process_handle(world, &event);
        if (events == EVENTS_MAX)
            world_fail(world, "Progress", "something is busy without end");
    }
}

static void world_free(struct world *world)
{
    for (int slot = 0; slot < SLOTS_MAX; slot++) {
        if (world->slots[slot] != NULL)
            process_deinit(world->slots[slot]);
    }
    for (size_t i = 0; i < world->blocks.count; i++)
        free(world->blocks.items[i]);
    free(world->blocks.items);
    free(world->agenda.items);
    free(world);
}

bool world_run(uint64_t seed, enum plant plant, bool tracing, int64_t path_counts[PATH_COUNT],
               struct observer *observer)
{
    struct world *world = NEW(struct world);
    world->plant = plant;
    world->tracing = tracing;
    world->path_counts = path_counts;
    world->observer = observer;
    world->random.state = random_next(&(struct random){seed});
    scenario_draw(&world->scenario, &world->random);
    if (tracing)
        describe(world);

    database_init(&world->database);
    broker_init(&world->broker);
    traffic_start(world);
    faults_start(world);
    for (int slot = 0; slot < world->scenario.runners; slot++)
        process_start_later(world, slot, world_between(world, 0, 200));
    world_after(world, world->scenario.storm_ms, (struct event){.fire = begin_calm});
    play(world);

    bool held = world->broken == NULL;
    if (tracing && !held)
        printf("seed %" PRIu64 " breaks %s: %s\n", seed, world->broken, world->detail);
    world_free(world);
    return held;
}
