/* sql/2_engine/arrange*.sql and readings.sql. A message's number stands for its rank, version and id. */
#include "world.h"

static int number_of(const struct row *row)
{
    return traffic_number(&row->identity);
}

bool database_is_duplicate(struct world *world, int number)
{
    bool *sighted = &world->database.sighted[number];
    bool is_duplicate = world->scenario.arrangement == ARRANGE_DEDUPE && *sighted;
    *sighted = true;
    if (is_duplicate)
        world_count(world, PATH_DUPLICATE);
    return is_duplicate;
}

void database_record_reading(struct world *world, struct group *group, struct row *row)
{
    world_count(world, PATH_READ_BY_DRAIN);
    row->is_fixed_unread = false;
    if (database_is_no_key(world, group))
        database_move(world, row);
    if (row->stage != STAGE_UNREAD)
        return;
    row->stage = STAGE_WAITING;
    row->failure = NULL;
    if (!row->was_read && database_is_duplicate(world, number_of(row)))
        database_delete_row(group, row);
    row->was_read = true;
}

/* The waiting row that comes first, unless it came after an unread one. */
static struct row *next_waiting(const struct world *world, const struct group *group)
{
    enum arrangement arrangement = world->scenario.arrangement;
    bool by_arrival = arrangement == ARRANGE_LATEST || arrangement == ARRANGE_DEDUPE;
    struct row *first = NULL;
    int64_t unread_id = INT64_MAX;
    for (struct row *row = group->rows; row != NULL; row = row->next) {
        if (row->stage == STAGE_UNREAD)
            unread_id = min_i64(unread_id, row->id);
        if (row->stage == STAGE_WAITING &&
            (first == NULL || (!by_arrival && number_of(row) < number_of(first))))
            first = row;
    }
    return first != NULL && first->id < unread_id ? first : NULL;
}

/* A person passes a gap only once its message was skipped, so that the judge can stay strict. */
static bool has_gap_before(const struct world *world, int group_number, int number)
{
    for (int earlier = world->database.next_numbers[group_number]; earlier < number; earlier++) {
        if (world->traffic.records[earlier].group == group_number && !world->judge.fates[earlier].skipped)
            return true;
    }
    return false;
}

static void line_up(struct world *world, struct group *group, struct row *row)
{
    int group_number = (int)(group->id % GROUPS_MAX);
    int *next = &world->database.next_numbers[group_number];
    TRACE(world, NULL, "table: m%d is lined up", number_of(row));
    /* These policies owe nothing to what has not come by now. */
    for (; world->scenario.arrangement != ARRANGE_DEDUPE && *next < number_of(row); ++*next)
        world->judge.fates[*next].removed |= world->traffic.records[*next].group == group_number;
    *next = number_of(row) + 1;
    row->stage = STAGE_IN_LINE;
    row->position = ++group->last_position;
}

static bool has_row_for(const struct group *group, int number)
{
    for (const struct row *row = group->rows; row != NULL; row = row->next) {
        if (row->stage == STAGE_WAITING && number_of(row) == number)
            return true;
    }
    return false;
}

/* The last part stands for the document. Returns whether the set was whole. */
static bool assemble(struct world *world, struct group *group)
{
    int group_number = (int)(group->id % GROUPS_MAX);
    if (world->traffic.published < world->scenario.messages)
        return false;
    for (int number = 0; number < world->traffic.published; number++) {
        bool is_part =
            world->traffic.records[number].group == group_number && !world->judge.fates[number].skipped;
        if (is_part && !has_row_for(group, number))
            return false;
    }
    struct row *last = NULL;
    for (struct row *row = group->rows; row != NULL; row = row->next) {
        bool is_part = row->stage == STAGE_WAITING && !world->judge.fates[number_of(row)].skipped;
        if (is_part && (last == NULL || number_of(row) > number_of(last)))
            last = row;
    }
    REQUIRE(last != NULL);
    world_count(world, PATH_ASSEMBLED);
    line_up(world, group, last);
    return true;
}

/* _arrange_ranks and _arrange_sets. Returns the row that is left waiting, or NULL. */
static const struct row *walk(struct world *world, struct group *group, bool may_time_out)
{
    enum arrangement arrangement = world->scenario.arrangement;
    int group_number = (int)(group->id % GROUPS_MAX);
    for (struct row *row; (row = next_waiting(world, group)) != NULL;) {
        bool is_behind =
            arrangement != ARRANGE_DEDUPE && number_of(row) < world->database.next_numbers[group_number];
        bool is_overdue = may_time_out && row->received_at_ms + world->scenario.wait_ms <= world->now_ms;
        if (is_behind && arrangement == ARRANGE_EVENT_TIME) {
            world_count(world, PATH_SET_ASIDE);
            row->stage = STAGE_ASIDE;
        } else if (is_behind || world->judge.fates[number_of(row)].skipped) {
            world_count(world, PATH_BEHIND_MARK);
            database_delete_row(group, row);
        } else if (arrangement == ARRANGE_ASSEMBLE) {
            if (!assemble(world, group))
                return row;
        } else if (arrangement == ARRANGE_SEQUENCE ? has_gap_before(world, group_number, number_of(row))
                                                   : arrangement == ARRANGE_EVENT_TIME && !is_overdue) {
            return row;
        } else {
            line_up(world, group, row);
        }
    }
    return NULL;
}

/* _stand */
static void stand(struct world *world, struct group *group, const struct row *waiting)
{
    if (database_head(group) != NULL || group->rows == NULL) {
        if (group->by_policy) {
            group->state = GROUP_READY;
            group->due_at_ms = world->now_ms;
        }
        group->by_policy = false;
        return;
    }
    int64_t ends_ms = waiting == NULL ? 0 : waiting->received_at_ms + world->scenario.wait_ms;
    bool blocks =
        waiting == NULL || (ends_ms <= world->now_ms && world->scenario.arrangement != ARRANGE_EVENT_TIME);
    if (blocks && waiting != NULL)
        world_count(world, PATH_WAIT_TIMED_OUT);
    group->by_policy = true;
    group->state = blocks ? GROUP_BLOCKED : GROUP_WAITING;
    group->due_at_ms = blocks ? NEVER_MS : ends_ms;
}

void database_arrange(struct world *world, struct group *group, bool for_drain)
{
    group->unarranged = group->locked;
    if (group->locked)
        return;
    bool is_held =
        group->state == GROUP_HELD || world->database.held_at_ms[group->id % GROUPS_MAX] != NEVER_MS;
    const struct row *head = database_head(group);
    const struct row *waiting =
        walk(world, group, !is_held && (head == NULL || head->stage != STAGE_IN_LINE));
    if (!is_held && (group->state != GROUP_BLOCKED || group->by_policy || for_drain))
        stand(world, group, waiting);
}
