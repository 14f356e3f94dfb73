/* sql/2_engine/round.sql and plan.sql. */
#include "world.h"

#include <string.h>

enum {
    REPORT_SLACK_MS = 1000
};

/* The groups that a round advances, in order. */
struct batch {
    struct group *groups[GROUPS_MAX];
    enum turn turns[GROUPS_MAX];
    int count;
    bool passed[GROUPS_MAX]; /* by the group's number */
    int64_t room_bytes;      /* what is left for marks */
    int64_t pass_on_bytes;   /* the largest message that a delivery may mark at once */
};

static bool is_claimed(const struct database *database, const struct group *group)
{
    return group->claim != 0 && database_drain(database, group->claim) != NULL;
}

/* Whether a delivery from the group is a case for _pass_on. */
static bool is_usual(const struct world *world, const struct job *job, const struct group *group)
{
    bool is_due = group->due_at_ms == NEVER_MS ? world->scenario.policy.scheduled_drain && job->planned
                                               : group->due_at_ms <= world->now_ms;
    return is_due && !group->locked && group->spread_serial == 0 && group->state == GROUP_READY &&
           !group->shows_error;
}

/* _hand_in */
static void hand_in(struct world *world, const struct round_call *call, struct drain_row *drain,
                    const struct hand_in *entry, struct batch *batch)
{
    struct group *group = database_group(&world->database, entry->group_id);
    if (group == NULL)
        return;
    batch->passed[group->id % GROUPS_MAX] = true;
    if (entry->failure != NULL)
        database_note_doubt(world, (int)(group->id % GROUPS_MAX), &entry->identity,
                            world->now_ms + entry->failure->doubt_ms);
    if (group->claim != drain->token)
        return;
    struct row *row = database_row(group, group->marked_id);
    bool is_same = row != NULL && memcmp(&row->identity, &entry->identity, sizeof row->identity) == 0;
    if (entry->reading != NULL && is_same)
        database_record_reading(world, group, row);
    else if (!entry->sent)
        world_count(world, PATH_MARK_UNUSED);
    else if (is_same)
        database_record(world, group, row, entry->failure);
    if (is_same && entry->sent && entry->failure == NULL && !entry->turn_over &&
        is_usual(world, &call->job, group) &&
        database_pass_on(world, call, drain, group, batch->pass_on_bytes, &batch->room_bytes))
        return;
    if (group->locked) {
        world_count(world, PATH_STATE_LOCKED);
        group->claim = group->marked_id = 0;
        return;
    }
    batch->turns[batch->count] = !entry->turn_over ? TURN_GOES_ON : entry->sent ? TURN_OVER : TURN_UNUSED;
    batch->groups[batch->count++] = group;
}

/* Whether _try_group gets the group, and the round has not dealt with it yet. */
static bool is_free(const struct database *database, const struct group *group, const struct batch *batch)
{
    return group->id != 0 && !batch->passed[group->id % GROUPS_MAX] && !group->locked &&
           !is_claimed(database, group);
}

static bool is_due_before(const struct group *group, const struct group *other)
{
    return group->due_at_ms != other->due_at_ms ? group->due_at_ms < other->due_at_ms : group->id < other->id;
}

/* The group that has been due longest or, of those that have not failed, the one that became due last. */
static struct group *next_due(struct world *world, const struct batch *batch, bool wants_newest)
{
    struct group *best = NULL;
    for (int number = 0; number < world->scenario.groups; number++) {
        struct group *group = &world->database.groups[number];
        if (is_free(&world->database, group, batch) && group->due_at_ms <= world->now_ms &&
            !(wants_newest && group->state == GROUP_RETRYING) &&
            (best == NULL || is_due_before(group, best) != wants_newest))
            best = group;
    }
    return best;
}

static void take_group(struct world *world, struct group *group, struct batch *batch)
{
    database_doubt_claim(world, group);
    batch->passed[group->id % GROUPS_MAX] = true;
    batch->groups[batch->count++] = group;
}

/* _take_due */
static void take_due(struct world *world, const struct round *round, struct batch *batch,
                     struct round_result *result)
{
    struct choice choice = round->choice;
    int64_t wanted = round->wanted;
    struct group *group;
    for (; result->taken < wanted && (group = next_due(world, batch, true)) != NULL; result->taken++) {
        if (result->taken >= (group->due_at_ms > world->now_ms - FRESH_MS ? choice.fresh : choice.newest))
            break;
        take_group(world, group, batch);
    }
    if (choice.fresh > 0 || choice.oldest > 0)
        wanted = min_i64(wanted, result->taken + choice.oldest);
    for (; result->taken < wanted && (group = next_due(world, batch, false)) != NULL; result->taken++)
        take_group(world, group, batch);
    for (int number = 0; number < world->scenario.groups; number++) {
        group = &world->database.groups[number];
        int64_t due_ms = group->due_at_ms - world->now_ms;
        if (group->id != 0 && group->due_at_ms != NEVER_MS && due_ms > 0 &&
            (result->next_due_ms < 0 || due_ms < result->next_due_ms))
            result->next_due_ms = due_ms;
    }
}

static int compare_planned(const void *left, const void *right)
{
    const struct planned *first = left;
    const struct planned *second = right;
    if (first->head_at_ms != second->head_at_ms)
        return first->head_at_ms < second->head_at_ms ? -1 : 1;
    return first->group_id < second->group_id ? -1 : 1;
}

/* _take_planned */
static void take_planned(struct world *world, const struct round *round, struct drain_row *drain,
                         struct batch *batch, struct round_result *result)
{
    struct planned plan[PLANNED_MAX];
    size_t count = (size_t)drain->planned_count;
    qsort(memcpy(plan, drain->plan, sizeof plan), count, sizeof *plan, compare_planned);
    for (size_t i = 0; i < count && result->taken < round->wanted; i++) {
        struct group *group = database_group(&world->database, plan[i].group_id);
        if (group == NULL) {
            database_delete_planned(drain, plan[i].group_id);
        } else if (is_free(&world->database, group, batch)) {
            take_group(world, group, batch);
            result->taken++;
        }
    }
}

static void apply(struct world *world, const struct round_call *call, struct drain_row *drain, bool last,
                  struct round_result *result)
{
    const struct round *round = &call->round;
    bool is_open = result->suspension == SUSPENSION_NONE && !last;
    struct batch batch = {.room_bytes = is_open ? round->room_bytes : 0};
    batch.pass_on_bytes = min_i64(round->message_bytes_max > 0 ? round->message_bytes_max : INT64_MAX,
                                  batch.room_bytes / max_i64((int64_t)round->hand_ins.count, 1) - 1);
    drain->marked_count = 0;
    for (size_t i = 0; i < round->hand_ins.count; i++)
        hand_in(world, call, drain, &round->hand_ins.items[i], &batch);
    if (round->hand_ins.count == 0)
        database_take_inbox(world, call->job.planned ? drain : NULL);
    database_wake_followers(world, call->job.planned ? drain : NULL);
    int handed_in_count = batch.count;
    for (int number = 0; number < world->scenario.groups; number++) {
        if (world->database.groups[number].unarranged)
            database_arrange(world, &world->database.groups[number], false);
    }
    if (is_open && round->wanted > 0 && call->job.planned)
        take_planned(world, round, drain, &batch, result);
    else if (is_open && round->wanted > 0)
        take_due(world, round, &batch, result);
    for (int i = 0; i < batch.count && world->scenario.arrangement != ARRANGE_NONE; i++) {
        const struct row *head = database_head(batch.groups[i]);
        if (head == NULL || head->stage != STAGE_IN_LINE)
            database_arrange(world, batch.groups[i], true);
    }
    for (int i = 0; i < batch.count; i++) {
        struct group *group = batch.groups[i];
        int64_t id = group->id;
        bool was_put_off = call->job.planned && i >= handed_in_count &&
                           database_planned(drain, id)->head_at_ms > call->job.started_at_ms;
        database_advance(world, call, drain, group, batch.turns[i], &batch.room_bytes);
        result->taken -= was_put_off && database_planned(drain, id) != NULL && group->claim == 0;
    }
}

/* _plan_state */
static enum plan_state plan_state(struct world *world, const struct drain_row *drain)
{
    bool has_moves = world->database.inbox != NULL || world->database.wake_up_count > 0;
    enum plan_state state = has_moves ? PLAN_OPEN : PLAN_DONE;
    for (int i = 0; i < drain->planned_count; i++) {
        state = PLAN_OPEN;
        const struct group *group = database_group(&world->database, drain->plan[i].group_id);
        const struct row *head = group == NULL ? NULL : database_head(group);
        if ((group != NULL && is_claimed(&world->database, group)) ||
            (group != NULL && database_has_obstacle(group) && group->due_at_ms > world->now_ms &&
             group->due_at_ms != NEVER_MS) ||
            (head != NULL && head->lent_until_ms > world->now_ms))
            return PLAN_BUSY;
    }
    return state;
}

void database_marked(struct world *world, int64_t token, struct round_answer *answer)
{
    const struct drain_row *drain = database_drain(&world->database, token);
    answer->result.mark_count = 0;
    if (drain == NULL)
        return;
    answer->marks = world_allocate(world, (size_t)drain->marked_count, sizeof *answer->marks);
    answer->rows = world_allocate(world, (size_t)drain->marked_count, sizeof *answer->rows);
    for (int i = 0; i < drain->marked_count; i++) {
        const struct group *group = &world->database.groups[drain->marked_ids[i] % GROUPS_MAX];
        const struct row *row = database_row(group, drain->marked_ids[i] / GROUPS_MAX);
        if (row == NULL)
            continue;
        struct tally tally = row->failure == NULL ? (struct tally){0} : row->failure->tally;
        answer->rows[answer->result.mark_count] = *row;
        answer->marks[answer->result.mark_count++] = (struct mark){
            .group_id = group->id,
            .message_id = row->id,
            .is_unread =
                row->stage != STAGE_IN_LINE || row->is_fixed_unread || database_is_no_key(world, group),
            .tally = {tally.tries, row->released ? 0 : tally.attempts},
            .failed_ago_ms = row->failure != NULL ? world->now_ms - row->failed_at_ms : -1,
            .delivered_since = row->failure != NULL &&
                               world->database.last_delivered_at_ms > row->failed_at_ms + REPORT_SLACK_MS,
        };
    }
}

struct message *database_marked_message(const struct world *world, const struct mark *mark,
                                        const struct row *row)
{
    struct message *message = traffic_message(world, row->identity, row->size);
    /* A keyless message that has been fixed is still in (no key). */
    if (database_is_no_key(world, &world->database.groups[mark->group_id % GROUPS_MAX])) {
        message->group = BYTES_ABSENT;
        message->group_hash = world->traffic.group_hashes[NO_KEY_GROUP];
    }
    return message;
}

void database_round(struct world *world, const struct round_call *call, struct round_answer *answer)
{
    struct database *database = &world->database;
    const struct round *round = &call->round;
    struct round_result *result = &answer->result;
    *answer =
        (struct round_answer){.result = {.suspension = database_suspension(database), .next_due_ms = -1}};

    struct drain_row *drain = database_drain(database, round->token);
    if (drain == NULL && round->number == 1 && !call->job.planned)
        drain = database_add_drain(world, round->token);
    result->alive = drain != NULL && (drain->round == round->number - 1 || drain->round == round->number);
    if (!result->alive)
        return;
    result->alive = drain->round == 0 || drain->free_at_ms > world->now_ms;
    bool last = round->last || !result->alive;
    if (drain->round < round->number)
        apply(world, call, drain, last, result);
    else
        world_count(world, PATH_ROUND_REPEATED);
    if (last) {
        database_delete_drain(database, round->token);
        return;
    }
    drain->round = round->number;
    drain->free_at_ms = world->now_ms + round->fence_ms;
    if (call->job.planned && drain->marked_count == 0)
        result->plan = plan_state(world, drain);
    answer->marked = drain->marked_count;
}

static int64_t highest_message_id(const struct database *database)
{
    int64_t id = 0;
    for (int number = 0; number < GROUPS_MAX; number++) {
        for (const struct row *row = database->groups[number].rows; row != NULL; row = row->next)
            id = max_i64(id, row->id);
    }
    return id;
}

struct job database_plan(struct world *world, int64_t token, int64_t fence_ms, struct job job)
{
    struct database *database = &world->database;
    database_take_inbox(world, NULL);
    database_wake_followers(world, NULL);
    if (!job.planned)
        job = (struct job){true, world->now_ms, highest_message_id(database), job.include_blocked};
    struct drain_row *drain = database_drain(database, token);
    if (drain != NULL && drain->round > 0)
        return job;
    database_delete_drain(database, token);
    drain = database_add_drain(world, token);
    drain->free_at_ms += fence_ms;
    TRACE(world, NULL, "table: plans for process %" PRId64, token >> 20);
    for (int number = 0; number < world->scenario.groups; number++) {
        const struct group *group = &database->groups[number];
        const struct row *head = database_head(group);
        if (group->id != 0 && database->held_at_ms[number] == NEVER_MS && group->state != GROUP_HELD &&
            (group->state != GROUP_WAITING ||
             (database_has_obstacle(group) && group->due_at_ms != NEVER_MS)) &&
            (group->state != GROUP_BLOCKED || job.include_blocked))
            database_add_planned(drain, group->id, head == NULL ? group->head_at_ms : head->received_at_ms);
    }
    return job;
}
