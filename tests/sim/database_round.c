/* sql/2_engine/round.sql and plan.sql. */
#include "world.h"

#include <string.h>

enum {
    REPORT_SLACK_MS = 1000
};

/* The groups that a round advances, in order. */
struct batch {
    struct group *groups[GROUPS_MAX];
    bool turn_over[GROUPS_MAX];
    int count;
    bool passed[GROUPS_MAX]; /* by the group's number */
};

static bool is_claimed(const struct database *database, const struct group *group)
{
    return group->claim != 0 && database_drain(database, group->claim) != NULL;
}

/* _hand_in */
static void hand_in(struct world *world, int64_t token, const struct round_call_hand_in *entry,
                    struct batch *batch)
{
    struct group *group = database_group(&world->database, entry->group_id);
    if (group == NULL)
        return;
    batch->passed[group->id % GROUPS_MAX] = true;
    database_note_doubt(world, (int)(group->id % GROUPS_MAX), &entry->identity,
                        world->now_ms + entry->setback.doubt_ms);
    if (group->claim != token)
        return;
    struct row *row = database_row(group, group->marked_id);
    bool is_same = row != NULL && memcmp(&row->identity, &entry->identity, sizeof row->identity) == 0;
    if (entry->has_reading && is_same)
        database_record_reading(world, group, row);
    else if (!entry->sent)
        world_count(world, PATH_MARK_UNUSED);
    else if (is_same)
        database_record(world, group, row, entry->setback);
    if (group->locked) {
        world_count(world, PATH_STATE_LOCKED);
        group->claim = group->marked_id = 0;
        return;
    }
    batch->turn_over[batch->count] = entry->turn_over;
    batch->groups[batch->count++] = group;
}

/* The group that comes first by due time, or in the plan, and that _try_group gets. */
static struct group *next_to_take(struct world *world, const struct round_call *call,
                                  const struct drain_row *drain, const struct batch *batch)
{
    struct group *best = NULL;
    int64_t best_ms = NEVER_MS;
    for (int number = 0; number < world->scenario.groups; number++) {
        struct group *group = &world->database.groups[number];
        const struct planned *planned = &drain->plan[number];
        if (group->id == 0 || batch->passed[number] || group->locked ||
            (call->job.planned ? planned->group_id != group->id : group->due_at_ms > world->now_ms) ||
            is_claimed(&world->database, group))
            continue;
        int64_t rank_ms = call->job.planned ? planned->head_at_ms : group->due_at_ms;
        if (best == NULL || rank_ms < best_ms || (rank_ms == best_ms && group->id < best->id)) {
            best = group;
            best_ms = rank_ms;
        }
    }
    return best;
}

/* Of the groups that have not failed, the one that became due last. */
static struct group *newest_to_take(struct world *world, const struct batch *batch)
{
    struct group *best = NULL;
    for (int number = 0; number < world->scenario.groups; number++) {
        struct group *group = &world->database.groups[number];
        if (group->id == 0 || batch->passed[number] || group->locked || group->due_at_ms > world->now_ms ||
            group->state == GROUP_RETRYING || is_claimed(&world->database, group))
            continue;
        if (best == NULL || group->due_at_ms > best->due_at_ms)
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

/* _take_due and _take_planned */
static void take(struct world *world, const struct round_call *call, struct drain_row *drain,
                 struct batch *batch, struct round_result *result)
{
    struct choice choice = call->round.choice;
    int64_t wanted = call->round.wanted;
    for (struct group *group; result->taken < wanted && (group = newest_to_take(world, batch)) != NULL;
         result->taken++) {
        if (result->taken >= (group->due_at_ms > world->now_ms - FRESH_MS ? choice.fresh : choice.newest))
            break;
        take_group(world, group, batch);
    }
    if (choice.fresh > 0 || choice.oldest > 0)
        wanted = min_i64(wanted, result->taken + choice.oldest);
    for (; result->taken < wanted; result->taken++) {
        struct group *group = next_to_take(world, call, drain, batch);
        if (group == NULL)
            break;
        take_group(world, group, batch);
    }
    for (int number = 0; number < world->scenario.groups; number++) {
        const struct group *group = &world->database.groups[number];
        int64_t due_ms = group->due_at_ms - world->now_ms;
        if (result->taken < call->round.wanted && drain->plan[number].group_id != group->id)
            drain->plan[number].group_id = 0;
        if (!call->job.planned && group->id != 0 && group->due_at_ms != NEVER_MS && due_ms > 0 &&
            (result->next_due_ms < 0 || due_ms < result->next_due_ms))
            result->next_due_ms = due_ms;
    }
}

static void apply(struct world *world, const struct round_call *call, struct drain_row *drain, bool last,
                  struct round_result *result)
{
    struct batch batch = {0};
    for (size_t i = 0; i < call->hand_in_count; i++)
        hand_in(world, drain->token, &call->hand_ins[i], &batch);
    if (call->hand_in_count == 0)
        database_take_inbox(world, call->job.planned ? drain : NULL);
    database_wake_followers(world, call->job.planned ? drain : NULL);
    int handed_in_count = batch.count;
    for (int number = 0; number < world->scenario.groups; number++) {
        if (world->database.groups[number].unarranged)
            database_arrange(world, &world->database.groups[number], false);
    }
    int64_t room_bytes = call->round.room_bytes;
    if (result->closure != CLOSURE_NONE || last)
        room_bytes = 0;
    else if (call->round.wanted > 0)
        take(world, call, drain, &batch, result);
    for (int i = 0; i < batch.count && world->scenario.arrangement != ARRANGE_NONE; i++) {
        const struct row *head = database_head(batch.groups[i]);
        if (head == NULL || head->stage != STAGE_IN_LINE)
            database_arrange(world, batch.groups[i], true);
    }
    drain->marked_count = 0;
    for (int i = 0; i < batch.count; i++) {
        struct group *group = batch.groups[i];
        const struct planned *planned = &drain->plan[group->id % GROUPS_MAX];
        bool was_put_off =
            call->job.planned && i >= handed_in_count && planned->head_at_ms > call->job.started_at_ms;
        database_advance(world, call, drain, group, batch.turn_over[i], &room_bytes);
        result->taken -= was_put_off && planned->group_id != 0 && group->claim == 0;
    }
}

/* _plan_state */
static enum plan_state plan_state(struct world *world, const struct drain_row *drain)
{
    enum plan_state state = database_has_moves(&world->database) ? PLAN_OPEN : PLAN_DONE;
    for (int number = 0; number < world->scenario.groups; number++) {
        if (drain->plan[number].group_id == 0)
            continue;
        state = PLAN_OPEN;
        const struct group *group = database_group(&world->database, drain->plan[number].group_id);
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
        const struct setback *setback = &row->setback;
        answer->rows[answer->result.mark_count] = *row;
        answer->marks[answer->result.mark_count++] = (struct mark){
            .group_id = group->id,
            .message_id = row->id,
            .is_unread =
                row->stage != STAGE_IN_LINE || row->is_fixed_unread || database_is_no_key(world, group),
            .tally = {setback->tally.tries, row->released ? 0 : setback->tally.attempts},
            .failed_ago_ms = setback->present ? world->now_ms - row->failed_at_ms : -1,
            .delivered_since = setback->present &&
                               world->database.last_delivered_at_ms > row->failed_at_ms + REPORT_SLACK_MS,
        };
    }
}

void database_round(struct world *world, const struct round_call *call, struct round_answer *answer)
{
    struct database *database = &world->database;
    const struct round *round = &call->round;
    struct round_result *result = &answer->result;
    *answer = (struct round_answer){.result = {.closure = database_closure(database), .next_due_ms = -1}};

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
    drain->free_at_ms = world->now_ms + round->hold_ms;
    if (call->job.planned && drain->marked_count == 0)
        result->plan = plan_state(world, drain);
    answer->marked = drain->marked_count;
}

struct job database_plan(struct world *world, int64_t token, int64_t hold_ms, struct job job)
{
    struct database *database = &world->database;
    database_take_inbox(world, NULL);
    database_wake_followers(world, NULL);
    if (!job.planned)
        job = (struct job){true, world->now_ms, database->last_message_id, job.include_blocked};
    struct drain_row *drain = database_drain(database, token);
    if (drain != NULL && drain->round > 0)
        return job;
    database_delete_drain(database, token);
    drain = database_add_drain(world, token);
    drain->free_at_ms += hold_ms;
    TRACE(world, NULL, "table: plans for process %" PRId64, token >> 20);
    for (int number = 0; number < world->scenario.groups; number++) {
        const struct group *group = &database->groups[number];
        const struct row *head = database_head(group);
        if (group->id != 0 && database->held_at_ms[number] == NEVER_MS && group->state != GROUP_HELD &&
            (group->state != GROUP_WAITING ||
             (database_has_obstacle(group) && group->due_at_ms != NEVER_MS)) &&
            (group->state != GROUP_BLOCKED || job.include_blocked))
            drain->plan[number] = (struct planned){group->id, head == NULL ? 0 : head->received_at_ms};
    }
    return job;
}
