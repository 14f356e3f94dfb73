#include "connectors/kafka/source/turns.h"

#include "base/numbers.h"

#include <string.h>

enum {
    NEARLY_CAUGHT_UP_RECORDS = 256,
    PATIENCE_MESSAGES = 64, /* of others, after which a prompt partition that still waits is overdue */
    MUCH_LONGER_FACTOR = 4,
    /* A partition can seem to have records and yet yield none, because its leader is away or a transaction
     * is open. These three bound what that costs the others. */
    STALL_MS = 500,
    STALLED_FOR_MS = 3000,
    REST_FACTOR = 3,
    QUEUE_KEPT_MAX = 64,
};

void turns_init(struct turns *turns, int64_t limit_bytes)
{
    *turns = (struct turns){.limit_bytes = limit_bytes, .is_filling = true, .urgent_from_ms = NEVER_MS};
    list_init(&turns->all);
    list_init(&turns->ready);
}

void turns_join(struct turns *turns, struct turn *turn)
{
    *turn = (struct turn){.is_open = true};
    list_init(&turn->ready_link);
    list_append(&turns->all, &turn->link);
    turns->count++;
}

void turns_leave(struct turns *turns, struct turn *turn)
{
    for (size_t i = turn->passed; i < turn->queue.count; i++)
        free(turn->queue.items[i].message);
    free(turn->queue.items);
    list_remove(&turn->link);
    list_remove(&turn->ready_link);
    turns->buffered_bytes -= turn->buffered_bytes;
    turns->count--;
    if (turns->last_receiver == turn)
        turns->last_receiver = NULL;
}

static int64_t reserve_bytes(const struct turns *turns)
{
    return turns->limit_bytes / 2;
}

static bool is_prompt(const struct turns *turns, const struct turn *turn)
{
    return turn->reserve_used_bytes <= reserve_bytes(turns) / turns->count;
}

static bool has_backlog(const struct turns *turns, const struct turn *turn)
{
    return !is_prompt(turns, turn) || turn->unfetched > NEARLY_CAUGHT_UP_RECORDS;
}

bool turns_have_room(const struct turns *turns)
{
    return turns->buffered_bytes < turns->limit_bytes + reserve_bytes(turns);
}

/* A queue's array is on average twice as large as its content. */
static int64_t size_of(const struct delivery *delivery)
{
    return (int64_t)(2 * sizeof *delivery +
                     (delivery->message == NULL ? 0 : message_size(delivery->message)));
}

/* A later mark says all that an earlier one does, so marks do not pile up while nothing is passed on. */
static bool replaces_last(struct turn *turn, const struct delivery *delivery)
{
    if (delivery->mark.through_ms == 0 || turn->queue.count == 0)
        return false;
    struct delivery *last = &turn->queue.items[turn->queue.count - 1];
    if (last->mark.through_ms == 0)
        return false;
    *last = *delivery;
    return true;
}

bool turns_add(struct turns *turns, struct turn *turn, struct delivery delivery)
{
    if (replaces_last(turn, &delivery))
        return false;
    bool was_prompt = is_prompt(turns, turn);
    if (list_is_empty(&turn->ready_link))
        (was_prompt ? list_prepend : list_append)(&turns->ready, &turn->ready_link);
    *ARRAY_PUSH(turn->queue) = delivery;
    int64_t size = size_of(&delivery);
    turn->buffered_bytes += size;
    turns->buffered_bytes += size;
    if (delivery.message == NULL)
        return false;

    turn->reserve_used_bytes += size;
    turn->cycle_bytes += size;
    turn->is_waiting = false;
    turn->stalled_until_ms = 0;
    turns->last_receiver = turn;
    turns->has_progressed |= !was_prompt;
    return was_prompt != is_prompt(turns, turn) ||
           (turns->is_filling && turns->buffered_bytes >= turns->limit_bytes);
}

static void forget_passed(struct turn *turn)
{
    size_t left = turn->queue.count - turn->passed;
    if (left > turn->passed)
        return;
    memmove(turn->queue.items, turn->queue.items + turn->passed, left * sizeof *turn->queue.items);
    turn->queue.count = left;
    turn->passed = 0;
    if (turn->queue.capacity > QUEUE_KEPT_MAX + 4 * left) {
        turn->queue.capacity = QUEUE_KEPT_MAX + 2 * left;
        turn->queue.items = memory_resize(turn->queue.items, turn->queue.capacity, sizeof *turn->queue.items);
    }
}

bool turns_next(struct turns *turns, struct delivery *delivery)
{
    struct turn *turn = LIST_HEAD_OF(&turns->ready, struct turn, ready_link);
    if (turn == NULL)
        return false;
    *delivery = turn->queue.items[turn->passed++];
    int64_t size = size_of(delivery);
    turn->buffered_bytes -= size;
    turns->buffered_bytes -= size;
    turns->passed_count += delivery->message != NULL;
    forget_passed(turn);
    list_remove(&turn->ready_link);
    if (turn->queue.count > 0)
        list_append(&turns->ready, &turn->ready_link);
    return true;
}

bool turn_expects_records(const struct turn *turn, int64_t now_ms)
{
    return turn->unfetched > 0 && now_ms >= turn->stalled_until_ms;
}

static void follow_wait(const struct turns *turns, struct turn *turn, int64_t now_ms)
{
    if (!turn->is_open || !turn_expects_records(turn, now_ms)) {
        turn->is_waiting = false;
    } else if (!turn->is_waiting) {
        turn->is_waiting = true;
        turn->waiting_since_ms = now_ms;
        turn->waiting_since_count = turns->passed_count;
    } else if (now_ms - max_i64(turn->waiting_since_ms, turns->progress_ms) >= STALL_MS) {
        turn->is_waiting = false;
        turn->stalled_until_ms = now_ms + STALLED_FOR_MS;
    }
}

/* Returns the longest backlog that may be fetched while a prompt partition is overdue. */
static int64_t longest_allowed(const struct turns *turns, int64_t now_ms)
{
    int64_t longest = INT64_MAX;
    if (now_ms < turns->rest_until_ms)
        return longest;
    LIST_EACH (turn, &turns->all, struct turn, link) {
        if (turn->is_waiting && is_prompt(turns, turn) &&
            turns->passed_count - turn->waiting_since_count >= PATIENCE_MESSAGES)
            longest = min_i64(longest, MUCH_LONGER_FACTOR * turn->unfetched + PATIENCE_MESSAGES);
    }
    return longest;
}

static bool is_within_share(const struct turns *turns, const struct turn *turn, int64_t share_bytes)
{
    /* Closing a partition discards the rest of its fetch, so the one that is receiving may finish that. */
    int64_t most_bytes = share_bytes + (turn == turns->last_receiver ? turns->limit_bytes / 4 : 0);
    return turn->buffered_bytes < most_bytes && turn->cycle_bytes < most_bytes;
}

/* A cycle ends when every backlog has had its share. Any excess counts towards the next. */
static void end_cycle_if_done(struct turns *turns, int64_t share_bytes, int64_t now_ms)
{
    int64_t least_bytes = INT64_MAX;
    LIST_EACH (turn, &turns->all, struct turn, link) {
        if (!has_backlog(turns, turn) || !turn_expects_records(turn, now_ms))
            continue;
        if (is_within_share(turns, turn, share_bytes))
            return;
        if (turn->cycle_bytes >= share_bytes)
            least_bytes = min_i64(least_bytes, turn->cycle_bytes);
    }
    LIST_EACH (turn, &turns->all, struct turn, link)
        turn->cycle_bytes = max_i64(turn->cycle_bytes - least_bytes, 0);
}

static void follow_urgency(struct turns *turns, bool leaves_out, int64_t now_ms)
{
    if (leaves_out) {
        turns->urgent_from_ms = min_i64(turns->urgent_from_ms, now_ms);
    } else if (turns->urgent_from_ms != NEVER_MS) {
        turns->rest_until_ms = now_ms + REST_FACTOR * min_i64(now_ms - turns->urgent_from_ms, STALL_MS);
        turns->urgent_from_ms = NEVER_MS;
    }
}

void turns_plan(struct turns *turns, int64_t now_ms)
{
    if (turns->buffered_bytes >= turns->limit_bytes)
        turns->is_filling = false;
    else if (turns->buffered_bytes <= turns->limit_bytes / 2)
        turns->is_filling = true;
    if (turns->has_progressed)
        turns->progress_ms = now_ms;
    turns->has_progressed = false;

    int64_t backlog_count = 0;
    LIST_EACH (turn, &turns->all, struct turn, link) {
        if (turn->buffered_bytes == 0 && turn->unfetched <= NEARLY_CAUGHT_UP_RECORDS)
            turn->reserve_used_bytes = turn->cycle_bytes = 0;
        backlog_count += has_backlog(turns, turn);
        follow_wait(turns, turn, now_ms);
    }
    int64_t share_bytes = turns->limit_bytes / max_i64(backlog_count, 1);
    end_cycle_if_done(turns, share_bytes, now_ms);

    int64_t longest = longest_allowed(turns, now_ms);
    bool leaves_out = false;
    LIST_EACH (turn, &turns->all, struct turn, link) {
        bool has_turn =
            is_prompt(turns, turn) || (turns->is_filling && is_within_share(turns, turn, share_bytes));
        turn->is_open = has_turn && turn->unfetched <= longest;
        leaves_out |= has_turn && !turn->is_open;
    }
    follow_urgency(turns, leaves_out, now_ms);
}
