#include "scope.h"

/* The SQL tells whether a failure came after a release or a fix, and a message after the release of a spread
 * group, by their times. A real clock has moved on between two transactions, but the simulator's may not
 * have. */
static bool has_tie(struct group_scope *seen, const struct world *world, const struct group *group)
{
    int64_t now_ms = world->now_ms;
    if (group->spread_released_serial != seen->spread_released_serial) {
        seen->spread_released_serial = group->spread_released_serial;
        seen->spread_released_at_ms = now_ms;
    }
    bool may_miss_spread = world->scenario.spread_groups > 0 && group->spread_released_serial > 0 &&
                           seen->spread_released_at_ms == now_ms;
    for (const struct row *row = group->rows; row != NULL; row = row->next) {
        bool has_just_failed = row->failure != NULL && row->failed_at_ms == now_ms;
        if (has_just_failed && (row->is_fixed_unread || (seen->released_at_ms == now_ms && !row->released)))
            return true;
        if (may_miss_spread && !row->is_spread_released)
            return true;
    }
    return false;
}

enum limit scope_limit(struct scope *scope, const struct world *world, const struct applied *applied)
{
    if (world->scenario.arrangement != ARRANGE_NONE)
        return LIMIT_ARRANGEMENT;
    if (world->failover.count > 0)
        return LIMIT_REWIND;
    if (applied->kind == APPLIED_RELEASE && !applied->action.is_refused)
        scope->groups[applied->action.group].released_at_ms = world->now_ms;
    for (int number = 0; number < GROUPS_MAX; number++) {
        if (has_tie(&scope->groups[number], world, &world->database.groups[number]))
            return LIMIT_TIE;
    }
    return LIMIT_NONE;
}
