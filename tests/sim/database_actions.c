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

/* Tells the observer how an action has ended, and returns `is_done`. */
static bool conclude(struct world *world, enum applied_kind kind, int number, const struct row *row,
                     bool is_done)
{
    world_observe(world, (struct applied){kind, .action = {number, row, !is_done}});
    return is_done;
}

bool database_hold(struct world *world, int number)
{
    struct database *database = &world->database;
    struct group *group = &database->groups[number];
    if (group->locked)
        return conclude(world, APPLIED_HOLD, number, NULL, false);
    TRACE(world, NULL, "a person holds g%d", number);
    database->held_at_ms[number] = min_i64(database->held_at_ms[number], world->now_ms);
    if (group->id != 0) {
        group->state = GROUP_HELD;
        group->by_policy = false;
        group->due_at_ms = NEVER_MS;
    }
    return conclude(world, APPLIED_HOLD, number, NULL, true);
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
    if (!world->scenario.policy.scheduled_drain || had_obstacle || group->due_at_ms != NEVER_MS ||
        group->rows == NULL)
        group->due_at_ms = max_i64(group->head_at_ms, group->removal_head_at_ms);
}

bool database_release(struct world *world, int number)
{
    struct database *database = &world->database;
    struct group *group = &database->groups[number];
    if (group->locked || (group->id == 0 && database->held_at_ms[number] == NEVER_MS))
        return conclude(world, APPLIED_RELEASE, number, NULL, false);
    if ((group->state == GROUP_RETRYING || group->state == GROUP_BLOCKED) &&
        refuses(world, group, database_row(group, group->marked_id)))
        return conclude(world, APPLIED_RELEASE, number, NULL, false);
    TRACE(world, NULL, "a person releases g%d", number);
    world->judge.released_ms[number] = world->now_ms;
    database->held_at_ms[number] = NEVER_MS;
    if (group->id != 0)
        make_ready(world, group);
    return conclude(world, APPLIED_RELEASE, number, NULL, true);
}

bool database_fix(struct world *world, int number, struct row *row)
{
    struct group *group = &world->database.groups[number];
    if (group->locked || refuses(world, group, row))
        return conclude(world, APPLIED_FIX, number, row, false);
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
    return conclude(world, APPLIED_FIX, number, row, true);
}

/* _remove */
void database_remove(struct world *world, struct group *group, const struct row *row)
{
    judge_skip(world, group, row);
    database_delete_row(group, row);
    database_wake_later(&world->database, row);
    if (group->rows == NULL) {
        database_release_spread(world, group);
        group->removal_head_at_ms = world->now_ms;
        group->shows_error = group->shows_spread = false;
    } else {
        const struct row *head = database_head(group) != NULL ? database_head(group) : group->rows;
        group->removal_head_at_ms = head->received_at_ms;
        group->is_head_spread_released = head->is_spread_released;
    }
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
        return conclude(world, APPLIED_SKIP, number, row, false);
    TRACE(world, NULL, "a person skips m%d", traffic_number(&row->identity));
    world_count(world, PATH_SKIP);
    database_remove(world, group, row);
    return conclude(world, APPLIED_SKIP, number, row, true);
}

void database_pause(struct world *world)
{
    TRACE(world, NULL, "a person pauses the route");
    world->database.paused_at_ms = min_i64(world->database.paused_at_ms, world->now_ms);
    conclude(world, APPLIED_PAUSE, 0, NULL, true);
}

bool database_awaits_reset(const struct database *database)
{
    for (int stream = 0; stream < STREAMS_MAX; stream++) {
        if (database->streams[stream].halted && database->streams[stream].resets == database->resets)
            return true;
    }
    return false;
}

bool database_resume(struct world *world)
{
    struct database *database = &world->database;
    if (database->paused_at_ms == NEVER_MS && database_awaits_reset(database))
        return conclude(world, APPLIED_RESUME, 0, NULL, false);
    TRACE(world, NULL, "a person resumes the route");
    if (database->is_halted)
        judge_resume(world);
    database->paused_at_ms = NEVER_MS;
    database->is_halted = false;
    return conclude(world, APPLIED_RESUME, 0, NULL, true);
}

void database_reset(struct world *world)
{
    TRACE(world, NULL, "a person resets the route");
    world->database.resets++;
    conclude(world, APPLIED_RESET, 0, NULL, true);
}

void database_lock(struct world *world, int number, bool is_locked)
{
    TRACE(world, NULL, "a person %s g%d", is_locked ? "locks" : "unlocks", number);
    world->database.groups[number].locked = is_locked;
    conclude(world, is_locked ? APPLIED_LOCK : APPLIED_UNLOCK, number, NULL, true);
}
