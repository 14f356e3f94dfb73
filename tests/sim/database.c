#include "world.h"

void database_init(struct database *database)
{
    for (int stream = 0; stream < STREAMS_MAX; stream++)
        database->streams[stream].free_at_ms = NEVER_MS;
    for (int number = 0; number < GROUPS_MAX; number++)
        database->held_at_ms[number] = NEVER_MS;
    database->paused_at_ms = NEVER_MS;
    database->last_delivered_at_ms = INT64_MIN;
}

bool database_is_empty(const struct database *database)
{
    for (int number = 0; number < GROUPS_MAX; number++) {
        if (database->groups[number].id != 0)
            return false;
    }
    return database->inbox == NULL;
}

enum suspension database_suspension(const struct database *database)
{
    return database->paused_at_ms == NEVER_MS ? SUSPENSION_NONE : SUSPENSION_PAUSED;
}

struct group *database_group(struct database *database, int64_t id)
{
    struct group *group = &database->groups[id % GROUPS_MAX];
    return group->id == id ? group : NULL;
}

struct row *database_head(const struct group *group)
{
    struct row *first = NULL;
    struct row *unread = NULL;
    for (struct row *row = group->rows; row != NULL; row = row->next) {
        if (row->position > group->delivered_position && (first == NULL || row->position < first->position))
            first = row;
        if (row->stage == STAGE_UNREAD && unread == NULL)
            unread = row;
    }
    return first != NULL ? first : unread;
}

bool database_is_no_key(const struct world *world, const struct group *group)
{
    return world->scenario.keyless_percent > 0 && group == &world->database.groups[NO_KEY_GROUP];
}

bool database_has_obstacle(const struct group *group)
{
    return group->state == GROUP_WAITING && !group->by_policy;
}

struct row *database_row(const struct group *group, int64_t id)
{
    struct row *row = group->rows;
    while (row != NULL && row->id != id)
        row = row->next;
    return row;
}

int database_stored_size(const struct world *world, const struct row *row)
{
    return row->size + (world->scenario.keyless_percent > 0 ? KEY_BYTES : 0);
}

void database_delete_row(struct group *group, const struct row *row)
{
    struct row **link = &group->rows;
    while (*link != row)
        link = &(*link)->next;
    *link = row->next;
}

struct drain_row *database_drain(const struct database *database, int64_t token)
{
    for (int i = 0; i < database->drain_count; i++) {
        if (database->drains[i]->token == token)
            return database->drains[i];
    }
    return NULL;
}

struct drain_row *database_add_drain(struct world *world, int64_t token)
{
    struct database *database = &world->database;
    REQUIRE(database->drain_count < DRAINS_MAX);
    struct drain_row *drain = world_allocate(world, 1, sizeof *drain);
    drain->token = token;
    drain->free_at_ms = world->now_ms;
    return database->drains[database->drain_count++] = drain;
}

void database_delete_drain(struct database *database, int64_t token)
{
    for (int i = 0; i < database->drain_count; i++) {
        if (database->drains[i]->token == token)
            database->drains[i] = database->drains[--database->drain_count];
    }
}

struct planned *database_planned(struct drain_row *drain, int64_t group_id)
{
    for (int i = 0; i < drain->planned_count; i++) {
        if (drain->plan[i].group_id == group_id)
            return &drain->plan[i];
    }
    return NULL;
}

void database_add_planned(struct drain_row *drain, int64_t group_id, int64_t head_at_ms)
{
    REQUIRE(drain->planned_count < PLANNED_MAX);
    if (database_planned(drain, group_id) == NULL)
        drain->plan[drain->planned_count++] = (struct planned){group_id, head_at_ms};
}

void database_delete_planned(struct drain_row *drain, int64_t group_id)
{
    struct planned *planned = database_planned(drain, group_id);
    if (planned != NULL)
        *planned = drain->plan[--drain->planned_count];
}

struct group *database_create_group(struct world *world, int number)
{
    struct group *group = &world->database.groups[number];
    *group = (struct group){.id = world_serial(world) * GROUPS_MAX + number,
                            .due_at_ms = world->now_ms,
                            .head_at_ms = world->now_ms};
    return group;
}

void database_note_head(struct group *group, const struct row *head)
{
    group->head_at_ms = head->received_at_ms;
    group->is_head_spread_released = head->is_spread_released;
}

void database_record(struct world *world, struct group *group, struct row *row, const struct failure *failure)
{
    int number = traffic_number(&row->identity);
    TRACE(world, NULL, "table: m%d %s", number, failure != NULL ? "has failed" : "is delivered");
    if (failure != NULL) {
        row->failure = failure;
        row->failed_at_ms = world->now_ms;
        row->released = false;
        row->lent_until_ms = 0;
        return;
    }
    if (!world->judge.fates[number].accepted)
        world_fail(world, "No loss", "m%d leaves the table undelivered", number);
    if (group->marked_id == row->id)
        group->delivered_position = row->position;
    database_delete_row(group, row);
}

void database_report(struct world *world, struct report_call call)
{
    struct database *database = &world->database;
    if (call.delivered_ago_ms >= 0)
        database->last_delivered_at_ms =
            max_i64(database->last_delivered_at_ms, world->now_ms - call.delivered_ago_ms);
    database_note_process(world, call.witness, call.is_running);
    if (call.is_running)
        database_take_inbox(world, NULL);
    for (int i = database->drain_count - 1; i >= 0; i--) {
        int64_t token = database->drains[i]->token;
        if (database->drains[i]->free_at_ms < world->now_ms) {
            TRACE(world, NULL, "table: the drain of process %" PRId64 " is cleared away", token >> 20);
            world_count(world, PATH_DRAIN_REAPED);
            database_delete_drain(database, token);
        }
    }
    world_observe(world, (struct applied){APPLIED_REPORT, .report = call});
}

void database_parked_totals(const struct world *world, int64_t *messages, int64_t *bytes)
{
    *messages = *bytes = 0;
    for (int number = 0; number < GROUPS_MAX; number++) {
        for (const struct row *row = world->database.groups[number].rows; row != NULL; row = row->next) {
            ++*messages;
            *bytes += database_stored_size(world, row);
        }
    }
}
