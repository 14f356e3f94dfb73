/* sql/3_actions. */
#include "world.h"

enum {
    FIXED_BYTES = 8
};

/* _refuse_if_being_sent */
static bool refuses(struct world *world, const struct group *group, const struct row *row)
{
    if (row == NULL)
        return false;
    const struct drain_row *drain =
        group->marked_id == row->id ? database_drain(&world->database, group->claim) : NULL;
    bool being_sent =
        row->lent_until_ms > world->now_ms || (drain != NULL && drain->free_at_ms > world->now_ms);
    if (being_sent)
        world_count(world, PATH_ACTION_REFUSED);
    return being_sent;
}

bool database_hold(struct world *world, int number)
{
    struct database *database = &world->database;
    struct group *group = &database->groups[number];
    if (group->locked)
        return false;
    TRACE(world, NULL, "a person holds g%d", number);
    database->held_at_ms[number] = min_i64(database->held_at_ms[number], world->now_ms);
    if (group->id != 0) {
        group->state = GROUP_HELD;
        group->by_policy = false;
        group->due_at_ms = NEVER_MS;
    }
    return true;
}

/* _make_ready */
static void make_ready(struct world *world, struct group *group)
{
    bool had_obstacle = database_has_obstacle(group);
    if (group->shows_spread)
        database_release_spread(world, group);
    group->state = GROUP_READY;
    group->by_policy = false;
    for (struct row *row = group->rows; row != NULL; row = row->next)
        row->released = true;
    if (group->rows == NULL)
        group->due_at_ms = world->now_ms;
    else if (!world->scenario.policy.scheduled_drain || had_obstacle || group->due_at_ms != NEVER_MS)
        group->due_at_ms = group->rows->received_at_ms;
}

bool database_release(struct world *world, int number)
{
    struct database *database = &world->database;
    struct group *group = &database->groups[number];
    if (group->locked || (group->id == 0 && database->held_at_ms[number] == NEVER_MS))
        return false;
    if ((group->state == GROUP_RETRYING || group->state == GROUP_BLOCKED) &&
        refuses(world, group, database_row(group, group->marked_id)))
        return false;
    TRACE(world, NULL, "a person releases g%d", number);
    world->judge.released_ms[number] = world->now_ms;
    database->held_at_ms[number] = NEVER_MS;
    if (group->id != 0)
        make_ready(world, group);
    return true;
}

bool database_fix(struct world *world, int number, struct row *row)
{
    struct group *group = &world->database.groups[number];
    if (group->locked || refuses(world, group, row))
        return false;
    int message = traffic_number(&row->identity);
    TRACE(world, NULL, "a person fixes m%d", message);
    world_count(world, PATH_FIX);
    row->identity = traffic_identity(message, (uint16_t)world_serial(world), true);
    row->size = FIXED_BYTES;
    row->lent_until_ms = 0;
    /* _fix_may_move */
    row->is_fixed_unread = !world->scenario.policy.one_group &&
                           (row->stage != STAGE_IN_LINE || world->scenario.arrangement != ARRANGE_ASSEMBLE);
    row->stage = row->stage == STAGE_IN_LINE ? STAGE_IN_LINE : STAGE_UNREAD;
    group->unarranged |= group->by_policy;
    group->by_policy &= group->state != GROUP_BLOCKED;
    return true;
}

/* _remove */
void database_remove(struct world *world, struct group *group, const struct row *row)
{
    judge_skip(world, group, row);
    database_delete_row(group, row);
    database_wake_later(&world->database, row);
    if (group->rows == NULL)
        database_release_spread(world, group);
    group->unarranged |= group->by_policy;
    if (database_has_obstacle(group))
        group->due_at_ms = world->now_ms;
    if (group->rows == NULL && group->state != GROUP_HELD) {
        group->state = GROUP_READY;
        group->due_at_ms = world->now_ms;
    }
}

bool database_skip(struct world *world, int number, const struct row *row)
{
    struct group *group = &world->database.groups[number];
    if (group->locked || refuses(world, group, row))
        return false;
    TRACE(world, NULL, "a person skips m%d", traffic_number(&row->identity));
    world_count(world, PATH_SKIP);
    database_remove(world, group, row);
    return true;
}
