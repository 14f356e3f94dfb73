/* sql/2_engine/keyless.sql, moves.sql and inbox.sql. Only a keyless message changes its group here, and each
 * group's messages have one key. */
#include "world.h"

#include <string.h>

static int group_named_by(const struct world *world, const struct row *row)
{
    return world->traffic.records[traffic_number(&row->identity)].group;
}

/* The first row of the list that holds back the later messages of the group. */
static const struct row *first_keyless(const struct world *world, const struct row *rows, int number)
{
    const struct row *first = NULL;
    for (const struct row *row = rows; row != NULL; row = row->next) {
        if (row->holds_back && group_named_by(world, row) == number && (first == NULL || row->id < first->id))
            first = row;
    }
    return first;
}

const struct row *database_keyless_before(const struct world *world, int number, const struct row *row,
                                          bool *is_moving)
{
    const struct row *parked = first_keyless(world, world->database.groups[NO_KEY_GROUP].rows, number);
    const struct row *moving = first_keyless(world, world->database.inbox, number);
    *is_moving = moving != NULL && (parked == NULL || moving->id < parked->id);
    const struct row *first = *is_moving ? moving : parked;
    return first != NULL && first->id < row->id ? first : NULL;
}

bool database_holds_back(const struct world *world, int number, const struct digest *key_hash)
{
    const struct database *database = &world->database;
    for (const struct row *row = database->inbox; row != NULL; row = row->next) {
        if (group_named_by(world, row) == number)
            return true;
    }
    return memcmp(key_hash, &world->traffic.key_hashes[number], sizeof *key_hash) == 0 &&
           first_keyless(world, database->groups[NO_KEY_GROUP].rows, number) != NULL;
}

void database_wake_later(struct database *database, const struct row *row)
{
    for (int number = 0; number < GROUPS_MAX && row->holds_back; number++)
        database->groups[number].is_woken |= database->groups[number].held_back_by == row->id;
}

/* _extend_plan */
static void extend_plan(struct drain_row *job, const struct group *group)
{
    if (job == NULL || (group->state != GROUP_READY && !database_has_obstacle(group)))
        return;
    struct planned *planned = &job->plan[group->id % GROUPS_MAX];
    const struct row *head = database_head(group);
    if (planned->group_id != group->id)
        *planned = (struct planned){group->id, head == NULL ? 0 : head->received_at_ms};
}

void database_wake_followers(struct world *world, struct drain_row *job)
{
    for (int number = 0; number < GROUPS_MAX; number++) {
        struct group *group = &world->database.groups[number];
        if (!group->is_woken || group->locked)
            continue;
        group->is_woken = false;
        group->held_back_by = 0;
        if (database_has_obstacle(group)) {
            group->state = GROUP_READY;
            group->due_at_ms = world->now_ms;
        }
        extend_plan(job, group);
    }
}

void database_move(struct world *world, struct row *row)
{
    struct database *database = &world->database;
    TRACE(world, NULL, "table: m%d leaves (no key)", traffic_number(&row->identity));
    database_delete_row(&database->groups[NO_KEY_GROUP], row);
    database_wake_later(database, row);
    *row = (struct row){
        .id = row->id, .identity = row->identity, .size = row->size, .holds_back = row->holds_back};
    struct row **link = &database->inbox;
    while (*link != NULL)
        link = &(*link)->next;
    *link = row;
}

static struct row *row_after(const struct group *group, int64_t position)
{
    struct row *first = NULL;
    for (struct row *row = group->rows; row != NULL; row = row->next) {
        if (row->position > position && (first == NULL || row->position < first->position))
            first = row;
    }
    return first;
}

/* _put_before_followers, for the group's last message. */
static void put_before_followers(struct world *world, struct group *group, struct row *moved)
{
    struct row *follower = row_after(group, group->delivered_position);
    while (follower != moved &&
           (follower->id < moved->id || (follower->id == group->marked_id && !follower->is_fixed_unread)))
        follower = row_after(group, follower->position);
    if (follower == moved)
        return;
    world_count(world, PATH_PUT_BEFORE_FOLLOWERS);
    int64_t shift = group->last_position + 2 - follower->position;
    int64_t first_position = follower->position;
    for (struct row *row = group->rows; row != NULL; row = row->next) {
        if (row->position >= first_position) {
            row->position += shift;
            row->received_at_ms = world->now_ms;
        }
    }
    moved->position = group->last_position + 1;
    group->last_position += shift;
}

static void arrive(struct world *world, struct row *row, struct drain_row *job)
{
    int number = group_named_by(world, row);
    struct group *group = &world->database.groups[number];
    TRACE(world, NULL, "table: m%d joins g%d", traffic_number(&row->identity), number);
    if (group->id == 0)
        *group = (struct group){.id = world_serial(world) * GROUPS_MAX + number, .due_at_ms = world->now_ms};
    struct row **link = &group->rows;
    while (*link != NULL && (*link)->id < row->id)
        link = &(*link)->next;
    row->next = *link;
    *link = row;
    row->position = ++group->last_position;
    row->received_at_ms = world->now_ms;
    row->is_moved = true;
    if (row->holds_back)
        put_before_followers(world, group, row);
    row->holds_back = false;
    extend_plan(job, group);
}

void database_take_inbox(struct world *world, struct drain_row *job)
{
    for (struct row **link = &world->database.inbox; *link != NULL;) {
        struct row *row = *link;
        int number = group_named_by(world, row);
        /* _closed_to_moves */
        if (world->database.groups[number].locked || database_is_cleared(world, number, 0, NO_PARTITION)) {
            link = &row->next;
        } else {
            *link = row->next;
            arrive(world, row, job);
        }
    }
}

bool database_has_moves(const struct database *database)
{
    for (int number = 0; number < GROUPS_MAX; number++) {
        if (database->groups[number].is_woken)
            return true;
    }
    return database->inbox != NULL;
}
