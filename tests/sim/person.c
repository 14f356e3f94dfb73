#include "person.h"

#include "world.h"

enum {
    TRY_AGAIN_MS = 300
};

/* A parked group, or -1. */
static int pick_parked(struct world *world)
{
    int first = world_between(world, 0, GROUPS_MAX - 1);
    for (int i = 0; i < GROUPS_MAX; i++) {
        if (world->database.groups[(first + i) % GROUPS_MAX].id != 0)
            return (first + i) % GROUPS_MAX;
    }
    return -1;
}

static void end_hold(struct world *world, const struct event *event)
{
    int number = (int)event->value;
    if (world->database.held_at_ms[number] != NEVER_MS && !database_release(world, number))
        world_after(world, TRY_AGAIN_MS, *event);
}

void person_hold(struct world *world)
{
    int number = world_between(world, 0, min_i64(world->scenario.groups - 1, 3));
    if (database_hold(world, number))
        world_after(world, world_between(world, 1, 4000), (struct event){.fire = end_hold, .value = number});
}

static bool edit(struct world *world, int number, struct row *row)
{
    return random_percent(&world->random, 50) ? database_fix(world, number, row)
                                              : database_skip(world, number, row);
}

static void repair(struct world *world, int number)
{
    struct row *row = world->database.groups[number].rows;
    while (row != NULL && row->next != NULL && random_percent(&world->random, 30))
        row = row->next;
    if (row != NULL && random_percent(&world->random, 70))
        edit(world, number, row);
    if (random_percent(&world->random, 70))
        database_release(world, number);
}

void person_repair(struct world *world)
{
    int number = pick_parked(world);
    if (number >= 0)
        repair(world, number);
}

static void resume(struct world *world, const struct event *event)
{
    (void)event;
    database_resume(world);
}

void person_pause(struct world *world)
{
    database_pause(world);
    world_after(world, world_between(world, 1, 3000), (struct event){.fire = resume});
}

static void commit(struct world *world, const struct event *event)
{
    int number = (int)event->value;
    database_lock(world, number, false);
    if (world_mishap(world, 50))
        repair(world, number);
}

void person_open_transaction(struct world *world)
{
    int number = pick_parked(world);
    if (number < 0 || world->database.groups[number].locked)
        return;
    database_lock(world, number, true);
    world_after(world, world_between(world, 1, 4000), (struct event){.fire = commit, .value = number});
}

static bool needs_editing(const struct world *world, const struct row *row)
{
    enum poison poison = world->traffic.records[traffic_number(&row->identity)].poison;
    return row->stage == STAGE_ASIDE ||
           (!traffic_is_fixed(&row->identity) && (poison != POISON_NONE || row->size == BODY_BYTES_MAX));
}

static void unblock(struct world *world, int number)
{
    for (struct row *row = world->database.groups[number].rows; row != NULL; row = row->next) {
        if (needs_editing(world, row))
            edit(world, number, row);
    }
    database_release(world, number);
}

void person_tidy(struct world *world)
{
    const struct database *database = &world->database;
    bool for_cron = false;
    for (int number = 0; number < world->scenario.groups; number++) {
        const struct group *group = &database->groups[number];
        if (group->id != 0 && group->state == GROUP_BLOCKED)
            unblock(world, number);
        /* A failover may have taken the end of a hold back. */
        if (world->failover.count > 0 && database->held_at_ms[number] != NEVER_MS)
            database_release(world, number);
        for_cron |= group->id != 0 && group->state != GROUP_HELD && group->due_at_ms == NEVER_MS;
    }
    if (database_awaits_reset(database))
        database_reset(world);
    if (database->is_halted || (world->failover.count > 0 && database->paused_at_ms != NEVER_MS))
        database_resume(world);
    if (for_cron && world->scenario.policy.scheduled_drain)
        process_start_later(world, RUNNERS_MAX, 0);
}
