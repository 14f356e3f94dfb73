/* sql/2_engine/doubts.sql. */
#include "world.h"

#include <string.h>

static bool is_about(const struct doubt *doubt, const struct identity *identity)
{
    return doubt->is_known && memcmp(&doubt->identity, identity, sizeof *identity) == 0;
}

void database_note_doubt(struct world *world, int number, const struct identity *identity, int64_t ends_at_ms)
{
    if (ends_at_ms <= world->now_ms)
        return;
    TRACE(world, NULL, "table: g%d is in doubt until %" PRId64, number, ends_at_ms);
    struct doubt *doubt = world_allocate(world, 1, sizeof *doubt);
    *doubt = (struct doubt){world->database.doubts[number], identity != NULL, .ends_at_ms = ends_at_ms};
    if (identity != NULL)
        doubt->identity = *identity;
    world->database.doubts[number] = doubt;
}

void database_forget_doubt(struct database *database, int number, const struct identity *identity)
{
    for (struct doubt *doubt = database->doubts[number]; doubt != NULL; doubt = doubt->next) {
        if (is_about(doubt, identity))
            doubt->ends_at_ms = 0;
    }
}

int64_t database_doubt_ends_ms(const struct world *world, int number, const struct identity *identity)
{
    int64_t ends_at_ms = 0;
    for (const struct doubt *doubt = world->database.doubts[number]; doubt != NULL; doubt = doubt->next) {
        if (doubt->ends_at_ms > world->now_ms && (identity == NULL || !is_about(doubt, identity)))
            ends_at_ms = max_i64(ends_at_ms, doubt->ends_at_ms);
    }
    return ends_at_ms;
}

void database_doubt_claim(struct world *world, const struct group *group)
{
    if (group->claim == 0)
        return;
    const struct row *row = database_row(group, group->marked_id);
    bool is_known = row != NULL && !traffic_is_fixed(&row->identity);
    database_note_doubt(world, (int)(group->id % GROUPS_MAX), is_known ? &row->identity : NULL,
                        group->doubt_until_ms);
}

static struct clearances *clearances_of(const struct database *database, int64_t token)
{
    struct clearances *list = database->clearances;
    while (list != NULL && list->token != token)
        list = list->next;
    return list;
}

void database_note_cleared(struct world *world, const struct step_call *call)
{
    struct database *database = &world->database;
    struct clearances *list = clearances_of(database, call->token);
    if (list == NULL) {
        list = world_allocate(world, 1, sizeof *list);
        *list = (struct clearances){.next = database->clearances, .token = call->token};
        database->clearances = list;
    }
    if (list->step > call->step.number)
        return;
    list->step = call->step.number;
    list->doubt_until_ms = world->now_ms + call->step.fence_ms + call->step.doubt_ms;
    list->entries = call->step.cleared.items;
    list->count = call->step.cleared.count;
}

void database_doubt_cleared(struct world *world, int64_t token)
{
    struct clearances *list = clearances_of(&world->database, token);
    if (list == NULL || world->plant == PLANT_UNSEEN_TAKEOVER_DOUBT)
        return;
    for (size_t i = 0; i < list->count; i++)
        database_note_doubt(world, traffic_group(&list->entries[i].group_hash), &list->entries[i].identity,
                            list->doubt_until_ms);
    list->count = 0;
    list->step = 0;
}
