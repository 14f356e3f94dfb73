#include "world.h"

/* Replaces each member of a list by a copy. */
#define COPY_LIST(world, type, first)                                                                        \
    for (type **link = &(first); *link != NULL; link = &(*link)->next)                                       \
    *link = world_copy(world, *link, sizeof(type))

/* What never changes once it is written is shared with the original. */
static struct database *copy_database(struct world *world)
{
    struct database *database = world_copy(world, &world->database, sizeof *database);
    for (int stream = 0; stream < STREAMS_MAX; stream++)
        COPY_LIST(world, struct receipt, database->streams[stream].receipts);
    for (int number = 0; number < GROUPS_MAX; number++) {
        database->groups[number].locked = false;
        COPY_LIST(world, struct row, database->groups[number].rows);
        COPY_LIST(world, struct doubt, database->doubts[number]);
    }
    for (int i = 0; i < database->drain_count; i++)
        database->drains[i] = world_copy(world, database->drains[i], sizeof(struct drain_row));
    COPY_LIST(world, struct row, database->inbox);
    COPY_LIST(world, struct clearances, database->clearances);
    return database;
}

static bool is_listed(const struct witnesses *list, int64_t token)
{
    for (int i = 0; i < list->count; i++) {
        if (list->items[i].token == token)
            return true;
    }
    return false;
}

void failover_note_commit(struct world *world, const struct process *process)
{
    struct failover *failover = &world->failover;
    if (failover->standby != NULL && !is_listed(&failover->standby->processes, process->store.witness))
        failover->has_unknown_writer = true;
}

bool failover_has_lost(const struct world *world, const struct process *process)
{
    for (int i = 0; i < world->failover.count; i++) {
        const struct lost_span *span = &world->failover.lost[i];
        for (int link = 0; link < LINK_COUNT; link++) {
            int64_t serial = process->store.links[link].last_commit;
            if (serial > span->after && serial < span->before)
                return true;
        }
    }
    return false;
}

/* Whether all the processes that the standby knows of are there, and will say that it has their commits. */
static bool would_be_vouched_for(const struct world *world)
{
    const struct failover *failover = &world->failover;
    int count = 0;
    for (int slot = 0; slot < SLOTS_MAX; slot++) {
        const struct process *process = world->slots[slot];
        if (process == NULL || !is_listed(&failover->standby->processes, process->store.witness))
            continue;
        const struct connection *links = process->store.links;
        count +=
            max_i64(links[LINK_STEPS].last_commit, links[LINK_ROUNDS].last_commit) <= failover->cut_serial;
    }
    return count > 0 && count == failover->standby->processes.count;
}

static void go_back(struct world *world, int64_t down_ms, bool has_sign)
{
    struct failover *failover = &world->failover;
    struct database *standby = failover->standby;
    standby->down_until_ms = max_i64(world->database.down_until_ms, world->now_ms + down_ms);
    standby->slow_until_ms = world->database.slow_until_ms;
    standby->has_rewind_on_record = false;
    /* A hold or a pause that comes back has a second to act, like a new one. */
    for (int number = 0; number < GROUPS_MAX; number++) {
        if (standby->held_at_ms[number] != NEVER_MS)
            standby->held_at_ms[number] = world->now_ms;
    }
    if (standby->paused_at_ms != NEVER_MS)
        standby->paused_at_ms = world->now_ms;
    judge_rewind(world, standby, has_sign);
    world->database = *standby;
    failover->lost[failover->count++] = (struct lost_span){failover->cut_serial, world_serial(world)};
}

/* Without the state directory, only Kafka can show this, and nothing makes the route wait for open requests.
 */
static void restore_files(struct world *world, bool is_commit_kept)
{
    const struct policy *policy = &world->scenario.policy;
    TRACE(world, NULL, "every process is killed, and a copy of the database's files is put back");
    for (int slot = 0; slot < SLOTS_MAX; slot++) {
        if (world->slots[slot] != NULL)
            process_crash(world, world->slots[slot]);
    }
    world->failover.standby->lacks_kept_commit |= is_commit_kept && world->plant != PLANT_UNSEEN_RESTORE;
    int64_t in_flight_ms = policy->lease_ms + policy->send_timeout_ms + policy->retry.doubt_wait_ms;
    go_back(world, is_commit_kept ? world_between(world, 1, 1000) : in_flight_ms, is_commit_kept);
}

static void take_over(struct world *world, const struct event *event)
{
    (void)event;
    if (world_is_kafka(world) && random_percent(&world->random, 20)) {
        restore_files(world, false);
    } else if (world->failover.kept_commit > world->failover.cut_serial &&
               random_percent(&world->random, 30)) {
        restore_files(world, true);
    } else if (!world->failover.has_unknown_writer || !would_be_vouched_for(world)) {
        TRACE(world, NULL, "the standby is promoted");
        world->failover.standby->is_new_lineage = true;
        go_back(world, world_between(world, 1, 1000), true);
    }
    world->failover.standby = NULL;
}

void failover_begin(struct world *world, int64_t span_ms)
{
    struct failover *failover = &world->failover;
    if (failover->standby != NULL)
        return;
    TRACE(world, NULL, "the standby falls behind");
    failover->standby = copy_database(world);
    failover->cut_serial = world_serial(world);
    failover->has_unknown_writer = false;
    world_after(world, span_ms, (struct event){.fire = take_over});
}

bool failover_is_over(const struct world *world)
{
    for (int slot = 0; slot < SLOTS_MAX; slot++) {
        if (world->slots[slot] != NULL && !store_is_connected(world, world->slots[slot]))
            return false;
    }
    return world->failover.standby == NULL;
}
