/* The drain's rounds: what is handed in, what is asked for, and what becomes of the answer. */
#include "core/drain_parts.h"

enum {
    POLL_MS = 500,      /* so that a release is noticed within a second */
    PLAN_POLL_MS = 100, /* while `siding drain` waits for a group */
    TURN_MS = 1000,
    RENEWALS_PER_LEASE = 5,
    /* How long `siding drain` waits for groups that a person's open transaction has locked. */
    EDIT_PATIENCE_MS = 2000,
};

struct drain *drain_new(struct flow_control *flow, enum drain_mode mode, int64_t token)
{
    struct drain *drain = NEW(struct drain);
    drain->flow = flow;
    drain->mode = mode;
    drain->phase = mode == DRAIN_ONCE ? DRAIN_UNPLANNED : DRAIN_WORKING;
    drain->round.token = token;
    drain->next_round_ms = flow->now_ms;
    drain->expected_ms = drain->request_ms = NEVER_MS;
    list_init(&drain->marked);
    list_init(&drain->unread);
    list_init(&drain->sending);
    list_init(&drain->resting);
    list_init(&drain->finished);
    return drain;
}

static void claim_free(struct drain *drain, struct claim *claim)
{
    list_remove(&claim->link);
    drain->buffered_bytes -= (int64_t)message_cost_bytes(claim->mark.message);
    free(claim->mark.message);
    failure_free(claim->failure);
    free(claim->reading);
    free(claim);
}

static void clear_round(struct drain *drain)
{
    for (size_t i = 0; i < drain->round.hand_ins.count; i++) {
        failure_free(drain->round.hand_ins.items[i].failure);
        free(drain->round.hand_ins.items[i].reading);
    }
    drain->round.hand_ins.count = 0;
    drain->round_open = false;
}

void drain_free(struct drain *drain)
{
    if (drain == NULL)
        return;
    list_move_all(&drain->finished, &drain->marked);
    list_move_all(&drain->finished, &drain->unread);
    list_move_all(&drain->finished, &drain->sending);
    list_move_all(&drain->finished, &drain->resting);
    LIST_EACH (claim, &drain->finished, struct claim, link)
        claim_free(drain, claim);
    clear_round(drain);
    free(drain->round.hand_ins.items);
    free(drain);
}

int64_t drain_next_plan(struct drain *drain)
{
    if (drain->phase != DRAIN_UNPLANNED || drain->stopping)
        return 0;
    drain->phase = DRAIN_PLANNING;
    return drain->round.token;
}

void drain_planned(struct drain *drain)
{
    drain->phase = DRAIN_WORKING;
    drain->next_round_ms = drain->last_progress_ms = drain->flow->now_ms;
}

void drain_expect(struct drain *drain, int64_t delay_ms)
{
    drain->expected_ms = min_i64(drain->expected_ms, drain->flow->now_ms + delay_ms);
}

/* Whether the group must give its slot to another. Time is cut into slices that are the same for all groups,
 * so no group's start has to be remembered from one round to the next. Taking a new group costs database
 * work, so each slice ends only as many groups' turns as there are slots, although more groups are marked. A
 * slow group occupies a whole slot, and always gives way. */
static bool ends_turn(struct drain *drain, const struct claim *claim)
{
    int64_t time_slice = drain->flow->now_ms / TURN_MS;
    if (drain->time_slice != time_slice) {
        drain->time_slice = time_slice;
        drain->ended_turn_count = 0;
    }
    bool ends = drain->mode == DRAIN_CONTINUOUS && claim->sent && claim->marked_ms / TURN_MS != time_slice &&
                (claim->was_slow || drain->ended_turn_count < drain_slot_count(drain));
    drain->ended_turn_count += ends;
    return ends;
}

static void gather_hand_ins(struct drain *drain)
{
    struct round *round = &drain->round;
    LIST_EACH (claim, &drain->finished, struct claim, link) {
        /* A claim that the pace left unsent must not keep out a group that could pass it. */
        bool new_turn = ends_turn(drain, claim) ||
                        (!claim->sent && drain->mode == DRAIN_CONTINUOUS && !flow_pace_has_slot(drain->flow));
        if (claim->token == round->token) {
            *ARRAY_PUSH(round->hand_ins) = (struct hand_in){
                claim->mark.group_id, claim->mark.message->identity,     claim->sent, claim->failure,
                claim->reading,       claim->failure != NULL || new_turn};
            claim->failure = NULL;
            claim->reading = NULL;
        }
        claim_free(drain, claim);
    }
    round->wanted = round->number == 0 ? 0 : drain_room(drain); /* see token_is_lost */
    int32_t pending = drain->marked_count;
    for (size_t i = 0; i < round->hand_ins.count; i++) {
        struct hand_in *hand_in = &round->hand_ins.items[i];
        hand_in->turn_over |= round->wanted == 0;
        round->wanted -= !hand_in->turn_over;
        pending += !hand_in->turn_over;
    }
    drain_choose(drain, pending);
}

static bool round_is_due(const struct drain *drain)
{
    int64_t now_ms = drain->flow->now_ms;
    bool may_be_due = drain->more_may_be_due || now_ms >= drain->expected_ms ||
                      (drain->is_for_passes && drain_has_paced_room(drain));
    return !list_is_empty(&drain->finished) || now_ms >= drain->next_round_ms ||
           (drain->stopping && drain->sending_count == 0) || (may_be_due && drain_may_take(drain));
}

const struct round *drain_next_round(struct drain *drain)
{
    if (drain->round_open || drain->phase != DRAIN_WORKING)
        return NULL;
    drain_give_up_marks(drain, drain->stopping || drain->flow->suspension != SUSPENSION_NONE);
    drain_end_rests(drain);
    if (!round_is_due(drain))
        return NULL;
    struct round *round = &drain->round;
    gather_hand_ins(drain);
    round->number++;
    round->fence_ms = flow_fence_ms(drain->flow);
    round->doubt_ms = drain->flow->policy->retry.doubt_wait_ms;
    round->last = drain->stopping && drain->sending_count == 0;
    round->room_bytes = drain_room_bytes(drain);
    round->message_bytes_max = drain->flow->policy->limits.message_bytes;
    if (round->wanted > 0)
        drain->expected_ms = NEVER_MS;
    drain->round_open = true;
    return round;
}

static void take_marks(struct drain *drain, const struct round_result *result)
{
    int64_t clearance_ms = flow_clearance_ms(drain->flow->now_ms - result->sent_ms, drain->round_trip_ms);
    int64_t valid_ms = min_i64(clearance_ms, flow_lease_use_ms(drain->flow));
    for (size_t i = 0; i < result->mark_count; i++) {
        struct claim *claim = NEW(struct claim);
        claim->mark = result->marks[i];
        claim->token = drain->round.token;
        claim->is_fresh = drain->is_for_passes;
        claim->marked_ms = drain->flow->now_ms;
        claim->send_by_ms = result->resent ? INT64_MIN : result->sent_ms + valid_ms;
        list_append(claim->mark.is_unread ? &drain->unread : &drain->marked, &claim->link);
        drain->sending_count += claim->mark.is_unread;
        drain->marked_count += !claim->mark.is_unread;
        drain->buffered_bytes += (int64_t)message_cost_bytes(claim->mark.message);
    }
}

/* A first round makes the token known. If it was sent twice, the lost attempt could do so again after the
 * token has been cleared away, and bring back claims that we know nothing of. So such a token is never used,
 * and a first round takes no group. */
static bool token_is_lost(const struct drain *drain, const struct round_result *result)
{
    return !result->alive || (drain->round.number == 1 && result->resent);
}

/* The claims of the old token are void. Those still being sent are dropped as they finish. */
static void change_token(struct drain *drain)
{
    drain_give_up_marks(drain, true);
    drain->round.token++;
    drain->round.number = 0;
    drain->next_round_ms = drain->flow->now_ms;
    if (drain->mode == DRAIN_ONCE)
        drain->phase = DRAIN_UNPLANNED;
}

static void follow_plan(struct drain *drain, const struct round_result *result)
{
    int64_t now_ms = drain->flow->now_ms;
    bool idle = drain->marked_count == 0 && drain->sending_count == 0 && drain->resting_count == 0 &&
                list_is_empty(&drain->finished);
    if (!idle || drain->round.wanted == 0 || result->taken > 0 || result->plan == PLAN_BUSY)
        drain->last_progress_ms = now_ms;
    if (result->suspension != SUSPENSION_NONE || (idle && result->plan == PLAN_DONE) ||
        now_ms - drain->last_progress_ms >= EDIT_PATIENCE_MS ||
        pace_stalled_for_ms(&drain->flow->pace, now_ms) >= THROTTLE_PATIENCE_MS)
        drain->stopping = true;
}

static void schedule_round(struct drain *drain, const struct round_result *result)
{
    const struct round *round = &drain->round;
    int64_t poll_ms = drain->mode == DRAIN_ONCE ? PLAN_POLL_MS : POLL_MS;
    drain->next_round_ms =
        result->sent_ms + min_i64(poll_ms, drain->flow->policy->lease_ms / RENEWALS_PER_LEASE);
    /* A plan offers a group again while it waits for a loan, which must not make us spin. */
    bool took_something = drain->mode == DRAIN_ONCE && result->plan == PLAN_BUSY ? false : result->taken > 0;
    drain->more_may_be_due =
        took_something || round->hand_ins.count > 0 || round->wanted == 0 || result->resent;
    if (result->next_due_ms >= 0)
        drain_expect(drain, result->next_due_ms);
}

void drain_round_done(struct drain *drain, const struct round_result *result)
{
    REQUIRE(drain->round_open);
    flow_set_suspension(drain->flow, result->suspension, result->sent_ms);
    if (drain->round.last) {
        drain->phase = DRAIN_ENDED;
    } else if (token_is_lost(drain, result)) {
        change_token(drain);
    } else {
        take_marks(drain, result);
        schedule_round(drain, result);
        if (drain->mode == DRAIN_ONCE)
            follow_plan(drain, result);
    }
    drain->round_trip_ms = drain->flow->now_ms - result->sent_ms;
    clear_round(drain);
}

int64_t drain_next_wake_ms(const struct drain *drain)
{
    if (drain->round_open || drain->phase != DRAIN_WORKING)
        return NEVER_MS;
    int64_t wake_ms =
        drain_may_take(drain) ? min_i64(drain->next_round_ms, drain->expected_ms) : drain->next_round_ms;
    if (drain->resting_count > 0)
        wake_ms = min_i64(wake_ms, LIST_HEAD_OF(&drain->resting, struct claim, link)->rest_until_ms);
    const struct claim *oldest = LIST_HEAD_OF(&drain->marked, struct claim, link);
    return oldest == NULL ? wake_ms : min_i64(wake_ms, oldest->send_by_ms);
}

void drain_stop(struct drain *drain)
{
    drain->stopping = true;
}

bool drain_has_stopped(const struct drain *drain)
{
    return drain->phase == DRAIN_ENDED ||
           (drain->stopping && drain->phase == DRAIN_UNPLANNED && drain->sending_count == 0);
}
