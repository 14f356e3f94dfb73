/* sql/2_engine/keyless.sql, moves.sql and inbox.sql. Only a keyless message changes its group here, and each
 * group's messages have one key. */
#include "world.h"

#include <string.h>

static int group_named_by(const struct world *world, const struct row *row)
{
    return world->traffic.records[traffic_number(&row->identity)].group;
}

/* Finds the first row of the list for which the group's later messages must wait. */
static const struct row *first_keyless(const struct world *world, const struct row *rows, int number)
{
    const struct row *first = NULL;
    for (const struct row *row = rows; row != NULL; row = row->next) {
        if (row->has_tie && group_named_by(world, row) == number && (first == NULL || row->id < first->id))
            first = row;
    }
    return first;
}

const struct row *database_keyless_before(const struct world *world, const struct group *group,
                                          const struct row *row, bool *is_moving)
{
    int number = (int)(group->id % GROUPS_MAX);
    const struct row *parked = first_keyless(world, world->database.groups[NO_KEY_GROUP].rows, number);
    const struct row *moving = first_keyless(world, world->database.inbox, number);
    *is_moving = moving != NULL && (parked == NULL || moving->id < parked->id);
    const struct row *first = *is_moving ? moving : parked;
    return first != NULL && first->id < row->id ? first : NULL;
}

bool database_is_tied(const struct world *world, int number, const struct digest *key_hash)
{
    const struct database *database = &world->database;
    for (const struct row *row = database->inbox; row != NULL; row = row->next) {
        if (group_named_by(world, row) == number)
            return true;
    }
    if (first_keyless(world, database->groups[NO_KEY_GROUP].rows, number) == NULL)
        return false;
    struct digest own = digest_of(traffic_key(number));
    return memcmp(key_hash, &own, sizeof own) == 0;
}

static bool is_awaited(const struct database *database, int64_t message_id)
{
    for (int number = 0; number < GROUPS_MAX; number++) {
        if (database->groups[number].waits_behind == message_id)
            return true;
    }
    return false;
}

void database_wake_later(struct database *database, const struct row *row)
{
    REQUIRE(database->wake_up_count < MESSAGES_MAX);
    if (is_awaited(database, row->id))
        database->wake_ups[database->wake_up_count++] = row->id;
}

/* _extend_plan */
static void extend_plan(struct drain_row *job, const struct group *group)
{
    if (job != NULL && group->id != 0 && (group->state == GROUP_READY || database_has_obstacle(group)))
        database_add_planned(job, group->id, group->head_at_ms);
}

static void wake_follower(struct world *world, struct group *group, struct drain_row *job)
{
    group->waits_behind = 0;
    if (database_has_obstacle(group)) {
        group->state = GROUP_READY;
        group->due_at_ms = world->now_ms;
    }
    extend_plan(job, group);
}

void database_wake_followers(struct world *world, struct drain_row *job)
{
    struct database *database = &world->database;
    int kept = 0;
    for (int i = 0; i < database->wake_up_count; i++) {
        int64_t message_id = database->wake_ups[i];
        for (int number = 0; number < GROUPS_MAX; number++) {
            if (database->groups[number].waits_behind == message_id && !database->groups[number].locked)
                wake_follower(world, &database->groups[number], job);
        }
        if (is_awaited(database, message_id))
            database->wake_ups[kept++] = message_id;
    }
    database->wake_up_count = kept;
}

void database_move(struct world *world, struct row *row)
{
    struct database *database = &world->database;
    TRACE(world, NULL, "table: m%d leaves (no key)", traffic_number(&row->identity));
    database_delete_row(&database->groups[NO_KEY_GROUP], row);
    database_wake_later(database, row);
    *row = (struct row){.id = row->id, .identity = row->identity, .size = row->size, .has_tie = row->has_tie};
    struct row **link = &database->inbox;
    while (*link != NULL)
        link = &(*link)->next;
    *link = row;
}

/* Returns the position of the first message that waited for `moved`, or its own if there is none. */
static int64_t place_of(const struct group *group, const struct row *moved)
{
    int64_t position = moved->position;
    for (const struct row *row = group->rows; row != NULL; row = row->next) {
        if (row->position > group->delivered_position && row->id > moved->id &&
            (row->id != group->marked_id || row->is_fixed_unread))
            position = min_i64(position, row->position);
    }
    return position;
}

struct placed {
    struct row *row;
    int64_t position;
};

static int compare_placed(const void *left, const void *right)
{
    const struct placed *first = left;
    const struct placed *second = right;
    if (first->position != second->position)
        return first->position < second->position ? -1 : 1;
    if (first->row->has_tie != second->row->has_tie)
        return first->row->has_tie ? -1 : 1;
    return first->row->id < second->row->id ? -1 : 1;
}

/* _put_before_followers. The messages that have just arrived are those that still have a tie. */
static void put_before_followers(struct world *world, struct group *group)
{
    ARRAY_OF(struct placed) line = {0};
    int64_t first_position = INT64_MAX;
    for (struct row *row = group->rows; row != NULL; row = row->next) {
        int64_t position = row->has_tie ? place_of(group, row) : row->position;
        *ARRAY_PUSH(line) = (struct placed){row, position};
        if (position < row->position) {
            world_count(world, PATH_PUT_BEFORE_FOLLOWERS);
            first_position = min_i64(first_position, position);
        }
    }
    REQUIRE(line.count > 0);
    qsort(line.items, line.count, sizeof *line.items, compare_placed);
    for (size_t i = 0; i < line.count; i++) {
        struct row *row = line.items[i].row;
        row->has_tie = false;
        if (line.items[i].position >= first_position) {
            row->position = ++group->last_position;
            row->received_at_ms = world->now_ms;
            row->is_spread_released = false;
        }
    }
    free(line.items);
}

static void arrive(struct world *world, struct row *row, int number)
{
    struct group *group = &world->database.groups[number];
    TRACE(world, NULL, "table: m%d joins g%d", traffic_number(&row->identity), number);
    if (group->id == 0)
        database_create_group(world, number);
    struct row **link = &group->rows;
    while (*link != NULL && (*link)->id < row->id)
        link = &(*link)->next;
    row->next = *link;
    *link = row;
    row->position = ++group->last_position;
    row->received_at_ms = world->now_ms;
    row->is_moved = true;
}

static void take_for_group(struct world *world, int number)
{
    struct group *group = &world->database.groups[number];
    /* _closed_to_moves */
    if (group->locked || database_is_cleared(world, number, 0, ANY_PARTITION))
        return;
    for (struct row **link = &world->database.inbox; *link != NULL;) {
        struct row *row = *link;
        if (group_named_by(world, row) == number) {
            *link = row->next;
            arrive(world, row, number);
        } else {
            link = &row->next;
        }
    }
    put_before_followers(world, group);
}

/* New groups get their ids in the order of their keys' hashes. */
static int compare_hashes(const void *left, const void *right)
{
    struct digest first = digest_of(traffic_group_key(*(const int *)left));
    struct digest second = digest_of(traffic_group_key(*(const int *)right));
    return memcmp(&first, &second, sizeof first);
}

void database_take_inbox(struct world *world, struct drain_row *job)
{
    bool is_listed[GROUPS_MAX] = {false};
    int numbers[GROUPS_MAX];
    size_t count = 0;
    for (const struct row *row = world->database.inbox; row != NULL; row = row->next) {
        int number = group_named_by(world, row);
        if (!is_listed[number])
            numbers[count++] = number;
        is_listed[number] = true;
    }
    qsort(numbers, count, sizeof *numbers, compare_hashes);
    for (size_t i = 0; i < count; i++) {
        take_for_group(world, numbers[i]);
        extend_plan(job, &world->database.groups[numbers[i]]);
    }
}
