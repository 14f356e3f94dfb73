/* sql/2_engine/spread.sql. All streams are partitions of one topic. */
#include "world.h"

bool database_is_cleared(const struct world *world, int number, int64_t except_token,
                         int32_t except_partition)
{
    for (const struct clearances *list = world->database.clearances; list != NULL; list = list->next) {
        for (size_t i = 0; i < list->count && list->token != except_token; i++) {
            const struct step_clearance *entry = &list->entries[i];
            if (list->doubt_until_ms > world->now_ms && traffic_group(&entry->group_hash) == number &&
                entry->partition != except_partition)
                return true;
        }
    }
    return false;
}

bool database_look_up_spread(struct world *world, const struct step_call *call, int number)
{
    for (size_t i = 0; i < call->step.cleared.count; i++) {
        const struct step_clearance *own = &call->step.cleared.items[i];
        if (traffic_group(&own->group_hash) == number &&
            database_is_cleared(world, number, call->token, own->partition)) {
            world_count(world, PATH_SPREAD_OVER_PROCESSES);
            return true;
        }
    }
    return false;
}

bool database_is_spread(const struct group *group, const struct row *head)
{
    return group->spread_serial > group->spread_released_serial && !head->is_spread_released;
}

void database_release_spread(struct world *world, struct group *group)
{
    group->spread_released_serial = world_serial(world);
    group->is_head_spread_released = true;
    for (struct row *row = group->rows; row != NULL; row = row->next)
        row->is_spread_released = true;
}

static bool changes_partition(const struct group *group, const struct row *newest)
{
    const struct row *before = NULL;
    for (const struct row *row = group->rows; row != newest; row = row->next)
        before = row->is_moved ? before : row;
    return before != NULL && before->partition != newest->partition;
}

void database_block_spread(struct world *world, const struct step_call *call, struct group *group,
                           const struct row *newest, bool is_known)
{
    int number = (int)(group->id % GROUPS_MAX);
    if (!is_known && !changes_partition(group, newest) &&
        !database_is_cleared(world, number, call->token, newest->partition))
        return;
    judge_spread(world, number);
    group->spread_serial = world_serial(world);
    if (group->locked || group->is_head_spread_released)
        return;
    TRACE(world, NULL, "table: g%d is spread", number);
    world_count(world, PATH_SPREAD);
    group->shows_error = group->shows_spread = true;
    group->state = group->state == GROUP_HELD ? GROUP_HELD : GROUP_BLOCKED;
    group->due_at_ms = NEVER_MS;
}
