#include "core/drain.h"

#include "base/list.h"
#include "base/numbers.h"

enum {
    POLL_MS = 500,      /* so that a release is noticed within a second */
    PLAN_POLL_MS = 100, /* while `siding drain` waits for a group */
    TURN_MS = 1000,
    RENEWALS_PER_LEASE = 5,
    SPARES_PER_SLOT_MAX = 4,
    SPARES_MAX = 1024,
    SPARE_WAIT_MAX_MS = 250,
    /* How long `siding drain` waits for groups that a person's open transaction has locked. */
    EDIT_PATIENCE_MS = 2000,
};

/* A group that is ours, with its marked message. */
struct claim {
    struct list link;
    struct mark mark;
    int64_t token;
    int64_t marked_ms;
    int64_t send_by_ms;
    bool sent;
    bool was_slow;         /* its request took longer than a round */
    bool others_delivered; /* between its last failure and the start of this request */
    struct failure *failure;
    char *reading;
};

enum drain_phase {
    DRAIN_UNPLANNED,
    DRAIN_PLANNING,
    DRAIN_WORKING,
    DRAIN_ENDED
};

struct drain {
    struct gate *gate;
    enum drain_mode mode;
    enum drain_phase phase;
    bool stopping;
    drain_read_fn *read;
    void *read_context;

    struct list marked; /* waiting for a slot, oldest first */
    struct list sending;
    struct list finished; /* waiting for the next round */
    int32_t marked_count;
    int32_t sending_count;
    int64_t held_bytes;
    int64_t beat;
    int32_t ended_turn_count; /* in that beat */

    struct round round;
    bool round_open;
    bool more_may_be_due; /* the last round may have left groups that could be taken now */
    int64_t next_round_ms;
    int64_t expected_ms;
    int64_t round_trip_ms;
    int64_t request_ms;  /* how long the last one took, */
    int64_t answered_ms; /* and when it ended */
    int64_t last_progress_ms;
};

struct drain *drain_new(struct gate *gate, enum drain_mode mode, int64_t token)
{
    struct drain *drain = NEW(struct drain);
    drain->gate = gate;
    drain->mode = mode;
    drain->phase = mode == DRAIN_ONCE ? DRAIN_UNPLANNED : DRAIN_WORKING;
    drain->round.token = token;
    drain->next_round_ms = gate->now_ms;
    drain->expected_ms = drain->request_ms = NEVER_MS;
    list_init(&drain->marked);
    list_init(&drain->sending);
    list_init(&drain->finished);
    return drain;
}

void drain_set_reader(struct drain *drain, drain_read_fn *read, void *context)
{
    drain->read = read;
    drain->read_context = context;
}

static void claim_free(struct drain *drain, struct claim *claim)
{
    list_remove(&claim->link);
    drain->held_bytes -= (int64_t)message_size(claim->mark.message);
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
    list_move_all(&drain->finished, &drain->sending);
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
    drain->next_round_ms = drain->last_progress_ms = drain->gate->now_ms;
}

void drain_expect(struct drain *drain, int64_t delay_ms)
{
    drain->expected_ms = min_i64(drain->expected_ms, drain->gate->now_ms + delay_ms);
}

static int64_t room_bytes(const struct drain *drain)
{
    return drain->gate->policy->buffer_bytes / 4 - drain->held_bytes;
}

static int32_t slot_count(const struct drain *drain)
{
    const struct policy *policy = drain->gate->policy;
    /* Beside a subscriber, a quarter of the slots is kept for it, however slowly parked groups fail. */
    bool shares = drain->mode == DRAIN_CONTINUOUS && !policy->table_only && policy->concurrency > 1;
    return shares ? policy->concurrency * 3 / 4 : policy->concurrency;
}

/* Marks beyond the slots: what the target would take during two rounds, so that it need not wait for the
 * database. One slot has none, so that a group is finished before the next is begun. */
static int64_t spare_count(const struct drain *drain)
{
    int64_t slots = slot_count(drain);
    int64_t request_ms = max_i64(drain->request_ms, drain->gate->now_ms - drain->answered_ms);
    int64_t count = slots * min_i64(2 * drain->round_trip_ms, SPARE_WAIT_MAX_MS) / request_ms;
    return slots == 1 ? 0 : min_i64(count, min_i64(slots * SPARES_PER_SLOT_MAX, SPARES_MAX));
}

/* How many more messages are worth marking now. */
static int32_t room(const struct drain *drain)
{
    if (drain->stopping || room_bytes(drain) <= 0)
        return 0;
    int64_t startable =
        min_i64(slot_count(drain) + spare_count(drain) - drain->sending_count, gate_drain_quota(drain->gate));
    return (int32_t)max_i64(startable - drain->marked_count, 0);
}

static void give_up_marks(struct drain *drain, bool all)
{
    LIST_EACH (claim, &drain->marked, struct claim, link) {
        if (!all && drain->gate->now_ms < claim->send_by_ms)
            break;
        list_remove(&claim->link);
        list_append(&drain->finished, &claim->link);
        drain->marked_count--;
    }
}

/* Turns end on a common beat, so none needs remembering from one round to the next. Changing groups is dear,
 * so a beat ends one for each slot, and not the spares' too. A slow one, which keeps a slot to itself, always
 * ends. */
static bool ends_turn(struct drain *drain, const struct claim *claim)
{
    int64_t beat = drain->gate->now_ms / TURN_MS;
    if (drain->beat != beat) {
        drain->beat = beat;
        drain->ended_turn_count = 0;
    }
    bool ends = drain->mode == DRAIN_CONTINUOUS && claim->sent && claim->marked_ms / TURN_MS != beat &&
                (claim->was_slow || drain->ended_turn_count < slot_count(drain));
    drain->ended_turn_count += ends;
    return ends;
}

static void gather_hand_ins(struct drain *drain)
{
    struct round *round = &drain->round;
    LIST_EACH (claim, &drain->finished, struct claim, link) {
        bool new_turn = ends_turn(drain, claim);
        if (claim->token == round->token) {
            *ARRAY_PUSH(round->hand_ins) = (struct hand_in){
                claim->mark.group_id, claim->mark.message->identity,     claim->sent, claim->failure,
                claim->reading,       claim->failure != NULL || new_turn};
            claim->failure = NULL;
            claim->reading = NULL;
        }
        claim_free(drain, claim);
    }
    round->wanted = round->number == 0 ? 0 : room(drain); /* see token_is_lost */
    for (size_t i = 0; i < round->hand_ins.count; i++) {
        struct hand_in *hand_in = &round->hand_ins.items[i];
        hand_in->turn_over |= round->wanted == 0;
        round->wanted -= !hand_in->turn_over;
    }
}

static bool round_is_due(const struct drain *drain)
{
    int64_t now_ms = drain->gate->now_ms;
    return !list_is_empty(&drain->finished) || now_ms >= drain->next_round_ms ||
           (drain->stopping && drain->sending_count == 0) ||
           ((drain->more_may_be_due || now_ms >= drain->expected_ms) && room(drain) > 0);
}

const struct round *drain_next_round(struct drain *drain)
{
    if (drain->round_open || drain->phase != DRAIN_WORKING)
        return NULL;
    give_up_marks(drain, drain->stopping || drain->gate->closure != CLOSURE_NONE);
    if (!round_is_due(drain))
        return NULL;
    struct round *round = &drain->round;
    gather_hand_ins(drain);
    round->number++;
    round->hold_ms = gate_hold_ms(drain->gate);
    round->doubt_ms = drain->gate->policy->retry.doubt_wait_ms;
    round->last = drain->stopping && drain->sending_count == 0;
    round->room_bytes = room_bytes(drain);
    round->message_bytes_max = drain->gate->policy->limits.message_bytes;
    if (round->wanted > 0)
        drain->expected_ms = NEVER_MS;
    drain->round_open = true;
    return round;
}

/* A message that was fixed, or came by SQL, has yet to be given its place. Failing that counts as its
 * outcome. */
static void read_instead(const struct drain *drain, struct claim *claim)
{
    struct buffer reason = {0};
    claim->reading = drain->read(drain->read_context, claim->mark.message, &reason);
    claim->sent = claim->reading == NULL;
    claim->failure = claim->reading == NULL ? failure_new_refusal(buffer_string(&reason)) : NULL;
    buffer_deinit(&reason);
}

static void take_marks(struct drain *drain, const struct round_result *result)
{
    int64_t clearance_ms = gate_clearance_ms(drain->gate->now_ms - result->sent_ms, drain->round_trip_ms);
    int64_t valid_ms = min_i64(clearance_ms, gate_lease_use_ms(drain->gate));
    for (size_t i = 0; i < result->mark_count; i++) {
        struct claim *claim = NEW(struct claim);
        claim->mark = result->marks[i];
        claim->token = drain->round.token;
        claim->marked_ms = drain->gate->now_ms;
        claim->send_by_ms = result->resent ? INT64_MIN : result->sent_ms + valid_ms;
        if (claim->mark.is_unread)
            read_instead(drain, claim);
        list_append(claim->mark.is_unread ? &drain->finished : &drain->marked, &claim->link);
        drain->marked_count += !claim->mark.is_unread;
        drain->held_bytes += (int64_t)message_size(claim->mark.message);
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
    give_up_marks(drain, true);
    drain->round.token++;
    drain->round.number = 0;
    drain->next_round_ms = drain->gate->now_ms;
    if (drain->mode == DRAIN_ONCE)
        drain->phase = DRAIN_UNPLANNED;
}

static void follow_plan(struct drain *drain, const struct round_result *result)
{
    int64_t now_ms = drain->gate->now_ms;
    bool idle = drain->marked_count == 0 && drain->sending_count == 0 && list_is_empty(&drain->finished);
    if (!idle || drain->round.wanted == 0 || result->taken > 0 || result->plan == PLAN_BUSY)
        drain->last_progress_ms = now_ms;
    if (result->closure != CLOSURE_NONE || (idle && result->plan == PLAN_DONE) ||
        now_ms - drain->last_progress_ms >= EDIT_PATIENCE_MS)
        drain->stopping = true;
}

static void schedule_round(struct drain *drain, const struct round_result *result)
{
    const struct round *round = &drain->round;
    int64_t poll_ms = drain->mode == DRAIN_ONCE ? PLAN_POLL_MS : POLL_MS;
    drain->next_round_ms =
        result->sent_ms + min_i64(poll_ms, drain->gate->policy->lease_ms / RENEWALS_PER_LEASE);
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
    gate_set_closure(drain->gate, result->closure, result->sent_ms);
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
    drain->round_trip_ms = drain->gate->now_ms - result->sent_ms;
    clear_round(drain);
}

/* Asked when the request starts. A success that comes later may only mean that the outage has ended. */
static bool others_delivered(const struct drain *drain, const struct claim *claim)
{
    const struct mark *mark = &claim->mark;
    return mark->delivered_since || (mark->failed_ago_ms >= 0 && drain->gate->delivered_start_ms >
                                                                     claim->marked_ms - mark->failed_ago_ms);
}

bool drain_next_send(struct drain *drain, struct send *send)
{
    struct breaker *breaker = &drain->gate->breaker;
    give_up_marks(drain, drain->stopping);
    struct claim *claim = LIST_HEAD_OF(&drain->marked, struct claim, link);
    if (claim == NULL || drain->sending_count >= slot_count(drain) ||
        (breaker->open && !breaker->parked_probe))
        return false;
    breaker->parked_probe = false;
    claim->others_delivered = others_delivered(drain, claim);
    list_remove(&claim->link);
    list_append(&drain->sending, &claim->link);
    drain->marked_count--;
    drain->sending_count++;
    *send = (struct send){.message = claim->mark.message, .before = claim->mark.tally, .claim = claim};
    return true;
}

const struct failure *drain_sent(struct drain *drain, const struct send *send, const struct outcome *outcome)
{
    struct claim *claim = send->claim;
    list_remove(&claim->link);
    list_append(&drain->finished, &claim->link);
    drain->sending_count--;
    drain->request_ms = max_i64(drain->gate->now_ms - send->started_ms, 1);
    drain->answered_ms = drain->gate->now_ms;
    claim->was_slow = drain->request_ms > drain->round_trip_ms;
    claim->sent = true;
    if (outcome->class != OUTCOME_SUCCESS)
        claim->failure = failure_new(drain->gate->policy, claim->mark.message, outcome, claim->mark.tally,
                                     claim->others_delivered);
    return claim->failure;
}

int64_t drain_message_id(const struct send *send)
{
    return send->claim->mark.message_id;
}

int64_t drain_next_wake_ms(const struct drain *drain)
{
    if (drain->round_open || drain->phase != DRAIN_WORKING)
        return NEVER_MS;
    int64_t wake_ms =
        room(drain) > 0 ? min_i64(drain->next_round_ms, drain->expected_ms) : drain->next_round_ms;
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
