/* sql/2_engine/advance.sql. */
#include "world.h"

enum {
    RECHECK_MS = 200
};

/* The choices and actions that the comment on _advance lists. Here `send` is also its action `mark`. */
enum action {
    ACTION_DELETE,
    ACTION_HOLD,
    ACTION_RECHECK,
    ACTION_LEAVE,
    ACTION_BLOCK_SPREAD,
    ACTION_READ,
    ACTION_SKIP,
    ACTION_BLOCK_FAILED,
    ACTION_BLOCK_OVERSIZED,
    ACTION_RETRY,
    ACTION_FINISH,
    ACTION_AWAIT_KEYLESS,
    ACTION_AWAIT_DOUBT,
    ACTION_YIELD,
    ACTION_DEFER,
    ACTION_SEND
};

static const char *const ACTION_NAMES[] = {
    "delete",          "hold",  "recheck", "leave",         "block_spread", "read",  "skip",  "block_failed",
    "block_oversized", "retry", "finish",  "await_keyless", "await_doubt",  "yield", "defer", "send"};

static bool has_failed(const struct row *head)
{
    return head->failure != NULL && !head->released;
}

static bool has_verdict(const struct row *head, enum verdict verdict)
{
    return has_failed(head) && head->failure->verdict == verdict;
}

static bool must_wait_for_retry(const struct world *world, const struct job *job, const struct row *head)
{
    if (!has_failed(head))
        return false;
    if (job->planned)
        return head->failed_at_ms >= job->started_at_ms;
    return head->failed_at_ms + head->failure->retry_ms > world->now_ms ||
           (has_verdict(head, VERDICT_TRANSIENT) && world->scenario.policy.scheduled_drain);
}

static int64_t doubt_ends_ms(const struct world *world, const struct group *group, const struct row *head)
{
    return database_doubt_ends_ms(world, (int)(group->id % GROUPS_MAX), &head->identity);
}

/* _obstacle, or ACTION_SEND if there is none. */
static enum action obstacle(const struct world *world, const struct group *group, const struct row *head)
{
    bool is_moving;
    if (database_is_no_key(world, group))
        return ACTION_SEND;
    if (database_keyless_before(world, group, head, &is_moving) != NULL)
        return is_moving ? ACTION_RECHECK : ACTION_AWAIT_KEYLESS;
    return doubt_ends_ms(world, group, head) > 0 ? ACTION_AWAIT_DOUBT : ACTION_SEND;
}

/* The fixed message that is to be read first, if any. */
static const struct row *fixed_row(const struct world *world, const struct group *group,
                                   const struct row *head)
{
    const struct row *row = group->rows;
    while (row != NULL && !row->is_fixed_unread)
        row = row->next;
    return row == head && obstacle(world, group, head) != ACTION_SEND ? NULL : row;
}

static enum action choice(const struct world *world, const struct round_call *call, const struct group *group,
                          const struct row *head)
{
    const struct job *job = &call->job;
    if (head == NULL && (group->rows == NULL || group->rows->stage == STAGE_IN_LINE))
        return ACTION_DELETE;
    if (world->database.held_at_ms[group->id % GROUPS_MAX] != NEVER_MS)
        return ACTION_HOLD;
    if (head == NULL)
        return ACTION_LEAVE;
    if (head->lent_until_ms > world->now_ms)
        return ACTION_RECHECK;
    if (group->state == GROUP_BLOCKED && !job->include_blocked)
        return ACTION_LEAVE;
    if (database_is_spread(group, head))
        return ACTION_BLOCK_SPREAD;
    if (fixed_row(world, group, head) != NULL && (group->due_at_ms != NEVER_MS || job->planned))
        return ACTION_READ;
    if (has_verdict(head, VERDICT_SKIP))
        return ACTION_SKIP;
    if (has_verdict(head, VERDICT_BLOCKED) &&
        !(job->include_blocked && head->failure->tally.tries > 0 && head->failed_at_ms < job->started_at_ms))
        return ACTION_BLOCK_FAILED;
    if (call->round.message_bytes_max > 0 &&
        database_stored_size(world, head) > call->round.message_bytes_max)
        return ACTION_BLOCK_OVERSIZED;
    if (must_wait_for_retry(world, job, head))
        return ACTION_RETRY;
    if (group->due_at_ms == NEVER_MS && !job->planned)
        return ACTION_LEAVE;
    if (job->planned && head->id > job->through_id)
        return ACTION_FINISH;
    return obstacle(world, group, head);
}

static enum group_state new_state(enum action action, bool reads, const struct row *head)
{
    if (action == ACTION_HOLD)
        return GROUP_HELD;
    if (action == ACTION_AWAIT_DOUBT || action == ACTION_AWAIT_KEYLESS)
        return GROUP_WAITING;
    if (reads && has_verdict(head, VERDICT_BLOCKED))
        return GROUP_READY;
    if (action == ACTION_BLOCK_FAILED || action == ACTION_BLOCK_OVERSIZED || action == ACTION_BLOCK_SPREAD ||
        has_verdict(head, VERDICT_BLOCKED))
        return GROUP_BLOCKED;
    return has_failed(head) && !has_verdict(head, VERDICT_SKIP) ? GROUP_RETRYING : GROUP_READY;
}

static int64_t new_due_at_ms(const struct world *world, const struct group *group, enum action action,
                             const struct row *head, enum turn turn)
{
    if (group->state == GROUP_HELD || group->state == GROUP_BLOCKED || action == ACTION_AWAIT_KEYLESS)
        return NEVER_MS;
    if (action == ACTION_AWAIT_DOUBT)
        return doubt_ends_ms(world, group, head);
    if (action == ACTION_FINISH)
        return world->now_ms;
    if (world->scenario.policy.scheduled_drain &&
        (group->due_at_ms == NEVER_MS || has_verdict(head, VERDICT_TRANSIENT)))
        return NEVER_MS;
    if (action == ACTION_RETRY)
        return head->failed_at_ms + head->failure->retry_ms;
    if (action == ACTION_RECHECK)
        return world->now_ms + RECHECK_MS;
    return action == ACTION_YIELD && turn == TURN_OVER ? world->now_ms
                                                       : min_i64(group->due_at_ms, world->now_ms);
}

static void note(struct world *world, int number, enum action action, const struct row *head)
{
    TRACE(world, NULL, "table: g%d: %s", number, ACTION_NAMES[action]);
    if (action == ACTION_HOLD)
        world_count(world, PATH_HELD);
    else if (action == ACTION_BLOCK_OVERSIZED)
        world_count(world, PATH_OVERSIZED);
    else if (action == ACTION_AWAIT_DOUBT)
        world_count(world, PATH_DOUBT);
    else if (action == ACTION_AWAIT_KEYLESS)
        world_count(world, PATH_BEHIND_KEYLESS);
    else if (action == ACTION_YIELD)
        world_count(world, PATH_TURN_OVER);
    else if (action == ACTION_SEND && head->lent_until_ms != 0)
        world_count(world, PATH_LOAN_LAPSED);
}

static void mark(struct world *world, const struct round *round, struct drain_row *drain, struct group *group,
                 const struct row *row, bool reads)
{
    int number = (int)(group->id % GROUPS_MAX);
    bool may_leave_doubt = row->stage == STAGE_IN_LINE && !row->is_fixed_unread &&
                           !database_is_no_key(world, group) && round->doubt_ms > 0;
    if (!reads && number < world->scenario.spread_groups)
        judge_mark(world, group, row);
    group->claim = drain->token;
    group->marked_id = row->id;
    group->doubt_until_ms = may_leave_doubt ? world->now_ms + round->fence_ms + round->doubt_ms : 0;
    drain->marked_ids[drain->marked_count++] = row->id * GROUPS_MAX + number;
}

/* A group that has to wait goes to the back of the plan, and one that is finished leaves it. */
static void update_plan(const struct world *world, struct drain_row *drain, const struct group *group,
                        const struct row *head, enum action action)
{
    struct planned *planned = database_planned(drain, group->id);
    if (planned == NULL)
        return;
    if (action == ACTION_AWAIT_DOUBT || action == ACTION_RECHECK)
        planned->head_at_ms = obstacle(world, group, head) == ACTION_AWAIT_DOUBT
                                  ? doubt_ends_ms(world, group, head)
                                  : world->now_ms + RECHECK_MS;
    else if (action != ACTION_SEND && action != ACTION_DEFER && action != ACTION_YIELD &&
             action != ACTION_SKIP)
        database_delete_planned(drain, group->id);
}

void database_advance(struct world *world, const struct round_call *call, struct drain_row *drain,
                      struct group *group, enum turn turn, int64_t *room_bytes)
{
    int number = (int)(group->id % GROUPS_MAX);
    const struct row *head = database_head(group);
    if (world->plant == PLANT_PARK_PAST_HEAD && head != NULL && head->lent_until_ms != 0 &&
        head->next != NULL)
        head = head->next;
    enum action action = choice(world, call, group, head);
    bool reads = action == ACTION_READ;
    const struct row *marked = reads ? fixed_row(world, group, head) : head;
    if (action == ACTION_SEND && turn != TURN_GOES_ON) {
        action = ACTION_YIELD;
    } else if (action == ACTION_SEND || reads) {
        action = turn != TURN_GOES_ON || *room_bytes <= 0 ? ACTION_DEFER : ACTION_SEND;
        *room_bytes -= database_stored_size(world, marked);
    }
    note(world, number, action, head);

    update_plan(world, drain, group, head, action);
    group->claim = group->marked_id = 0;
    if (head != NULL)
        database_note_head(group, head);
    if (action == ACTION_DELETE) {
        if (group->rows != NULL)
            world_fail(world, "No loss", "g%d is deleted with a message in it", number);
        *group = (struct group){0};
    } else if (action != ACTION_LEAVE) {
        bool is_moving;
        group->by_policy = false;
        group->waits_behind =
            action == ACTION_AWAIT_KEYLESS ? database_keyless_before(world, group, head, &is_moving)->id : 0;
        group->shows_spread = (action == ACTION_BLOCK_SPREAD || action == ACTION_HOLD) && head != NULL &&
                              database_is_spread(group, head);
        group->shows_error = group->shows_spread || action == ACTION_BLOCK_OVERSIZED ||
                             (head != NULL && head->failure != NULL);
        group->state = new_state(action, reads, head);
        group->due_at_ms = new_due_at_ms(world, group, action, head, turn);
    }
    if (action == ACTION_SKIP) {
        world_count(world, PATH_EXHAUSTED_SKIPPED);
        database_remove(world, group, head);
    }
    if (action == ACTION_SEND)
        mark(world, &call->round, drain, group, marked, reads);
}

bool database_pass_on(struct world *world, const struct round_call *call, struct drain_row *drain,
                      struct group *group, int64_t bytes_max, int64_t *room_bytes)
{
    const struct row *next = database_head(group);
    if (next == NULL || next->stage != STAGE_IN_LINE || next->failure != NULL || next->lent_until_ms != 0 ||
        next->is_fixed_unread || database_stored_size(world, next) > bytes_max ||
        (call->job.planned && next->id > call->job.through_id) ||
        world->database.held_at_ms[group->id % GROUPS_MAX] != NEVER_MS ||
        obstacle(world, group, next) != ACTION_SEND)
        return false;
    TRACE(world, NULL, "table: g%d: pass on", (int)(group->id % GROUPS_MAX));
    world_count(world, PATH_PASSED_ON);
    *room_bytes -= database_stored_size(world, next);
    database_note_head(group, next);
    mark(world, &call->round, drain, group, next, false);
    return true;
}
