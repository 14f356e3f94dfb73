/* How many groups the drain takes, which ones, and which of them gets the next slot. */
#include "core/drain_parts.h"

enum {
    SPARES_PER_SLOT_MAX = 4,
    SPARES_MAX = 1024,
    SPARE_WAIT_MAX_MS = 250,
    RESTING_MAX = 1024,
    /* After so many failures in close succession, groups that have not failed are taken first. */
    FAILURES_FOR_CHOOSING = 10,
    FAILURE_GAP_MAX_MS = 2000,
};

/* The drain has a quarter of the buffer. One round may fill half of that, since its answer is a copy too. */
int64_t drain_room_bytes(const struct drain *drain)
{
    int64_t share = drain->flow->policy->buffer_bytes / 4;
    return min_i64(share - drain->buffered_bytes, share / 2);
}

int32_t drain_slot_count(const struct drain *drain)
{
    const struct policy *policy = drain->flow->policy;
    /* Beside a subscriber, a quarter of the slots is kept for it, however slowly parked groups fail. */
    bool shares = drain->mode == DRAIN_CONTINUOUS && !policy->table_only && policy->concurrency > 1;
    return shares ? policy->concurrency * 3 / 4 : policy->concurrency;
}

/* Likewise, messages that have failed before leave a quarter of the slots to those that have not. */
static int32_t retry_slot_count(const struct drain *drain)
{
    int32_t concurrency = drain->flow->policy->concurrency;
    return drain->mode == DRAIN_CONTINUOUS && concurrency > 1 ? concurrency * 3 / 4 : concurrency;
}

/* The drain marks more messages than it has slots: as many as the target would take during two rounds, so
 * that the target need not wait for the database. A drain with one slot marks no more, so that a group is
 * finished before the next is begun. */
static int64_t spare_count(const struct drain *drain)
{
    int64_t slots = drain_slot_count(drain);
    int64_t request_ms = max_i64(drain->request_ms, drain->flow->now_ms - drain->answered_ms);
    int64_t count = slots * min_i64(2 * drain->round_trip_ms, SPARE_WAIT_MAX_MS) / request_ms;
    return slots == 1 ? 0 : min_i64(count, min_i64(slots * SPARES_PER_SLOT_MAX, SPARES_MAX));
}

static bool may_pass(const struct drain *drain, const struct claim *claim)
{
    return flow_may_pass(drain->flow, &claim->mark.message->group_hash, claim->mark.tally, claim->is_fresh);
}

/* A plan's groups come in its own order, so none can be chosen for a pass. */
static int64_t quota(const struct drain *drain)
{
    int64_t all = flow_drain_quota(drain->flow);
    return drain->mode == DRAIN_ONCE ? min_i64(all, flow_paced_quota(drain->flow)) : all;
}

int32_t drain_room(const struct drain *drain)
{
    if (drain->stopping || drain_room_bytes(drain) <= 0 || drain->resting_count >= RESTING_MAX)
        return 0;
    int64_t startable =
        min_i64(drain_slot_count(drain) + spare_count(drain) - drain->sending_count, quota(drain));
    return (int32_t)max_i64(startable - drain->marked_count, 0);
}

/* Flow control keeps some requests for messages that have just arrived. The drain may use them only on a
 * route whose lanes never send. Elsewhere it gets groups that have spilled, which are not new. */
static bool gets_arrivals(const struct drain *drain)
{
    return drain->flow->policy->table_only;
}

/* However busy the lanes are, the drain gets an eighth of the slots. */
static int64_t free_slots_in_trouble(const struct drain *drain)
{
    const struct flow_control *flow = drain->flow;
    return max_i64(strain_free_slots(&flow->strain, flow->in_flight),
                   max_i64(flow->policy->concurrency / 8, 1) - drain->sending_count);
}

/* Normally the longest due go first. When many fail, those are the ones that fail, and a group that the
 * target would accept must not queue behind them all. `pending` messages are marked, or about to be. */
static struct choice choose(const struct drain *drain, int32_t room, int32_t pending)
{
    const struct flow_control *flow = drain->flow;
    int64_t backlog = room;
    int64_t fresh = room;
    if (flow_drain_is_troubled(flow)) {
        int64_t free_slots = free_slots_in_trouble(drain);
        backlog = min_i64(room, max_i64(free_slots + strain_tokens(&flow->strain, false) - pending, 0));
        fresh = min_i64(
            room, max_i64(free_slots + strain_tokens(&flow->strain, gets_arrivals(drain)) - pending, 0));
    }
    if (flow->breaker.open) {
        return (struct choice){
            .fresh = (int32_t)min_i64(
                fresh, max_i64(breaker_probes(&flow->breaker, gets_arrivals(drain)) - pending, 0)),
            .newest = (int32_t)min_i64(backlog, max_i64(breaker_probes(&flow->breaker, false) - pending, 0)),
            .oldest = backlog > 0 && pending == 0 && flow->breaker.parked_probe};
    }
    /* Every other round leaves a share to the longest due, unless enough of them are being tried. */
    bool owes_turn =
        drain->round.number % 2 == 0 && drain->retrying_count < max_i64(flow->policy->concurrency / 8, 1);
    int64_t owed = owes_turn ? (backlog + 1) / 2 : 0;
    return (struct choice){(int32_t)(fresh - owed), (int32_t)(backlog - owed), (int32_t)backlog};
}

static bool is_choosing(const struct drain *drain)
{
    bool sees_failures = drain->failure_count >= FAILURES_FOR_CHOOSING &&
                         drain->flow->now_ms - drain->failed_ms < FAILURE_GAP_MAX_MS;
    return drain->mode == DRAIN_CONTINUOUS &&
           (sees_failures || drain->retrying_count >= retry_slot_count(drain) ||
            flow_drain_is_troubled(drain->flow) || flow_doubts_limit(drain->flow));
}

bool drain_has_paced_room(const struct drain *drain)
{
    return flow_paced_quota(drain->flow) > drain->marked_count;
}

bool drain_may_take(const struct drain *drain)
{
    int32_t count = drain_room(drain);
    if (count == 0 || !is_choosing(drain))
        return count > 0;
    struct choice choice = choose(drain, count, drain->marked_count);
    return choice.fresh > 0 || choice.oldest > 0;
}

/* The lanes may have taken the slot that the claim was marked for. */
static bool has_slot_in_trouble(const struct drain *drain, const struct claim *claim)
{
    const struct flow_control *flow = drain->flow;
    return !flow_drain_is_troubled(flow) || free_slots_in_trouble(drain) > 0 ||
           strain_tokens(&flow->strain, gets_arrivals(drain) && !claim_has_failed(claim)) > 0 ||
           flow_standing(flow, &claim->mark.message->group_hash) == STANDING_ACCEPTED;
}

struct claim *drain_next_claim(const struct drain *drain)
{
    const struct breaker *breaker = &drain->flow->breaker;
    if (drain->sending_count >= drain_slot_count(drain))
        return NULL;
    LIST_EACH (claim, &drain->marked, struct claim, link) {
        bool is_retry = claim_has_failed(claim);
        bool may_probe =
            breaker->parked_probe || (!is_retry && breaker_probes(breaker, gets_arrivals(drain)) > 0);
        if ((!breaker->open || may_probe) && has_slot_in_trouble(drain, claim) &&
            (flow_pace_has_slot(drain->flow) || may_pass(drain, claim)) &&
            (!is_retry || drain->retrying_count < retry_slot_count(drain)))
            return claim;
    }
    return NULL;
}

void drain_count_failure(struct drain *drain)
{
    int64_t now_ms = drain->flow->now_ms;
    if (now_ms - drain->failed_ms >= FAILURE_GAP_MAX_MS)
        drain->failure_count = 0;
    drain->failure_count += drain->failure_count < FAILURES_FOR_CHOOSING;
    drain->failed_ms = now_ms;
}

void drain_choose(struct drain *drain, int32_t pending)
{
    struct round *round = &drain->round;
    round->choice = (struct choice){0};
    /* A mark does not say how long its group has been due, so each round is for the pace or for passes. */
    int64_t paced_room = (int64_t)flow_paced_quota(drain->flow) - pending;
    drain->is_for_passes = paced_room <= 0 && round->wanted > 0;
    if (paced_room > 0)
        round->wanted = (int32_t)min_i64(round->wanted, paced_room);
    if (is_choosing(drain)) {
        round->choice = choose(drain, round->wanted, pending);
        int32_t most = drain->flow->breaker.open
                           ? round->choice.fresh + round->choice.oldest
                           : (int32_t)max_i64(round->choice.fresh, round->choice.oldest);
        round->wanted = (int32_t)min_i64(round->wanted, most);
    }
    if (drain->is_for_passes)
        round->choice = (struct choice){.fresh = round->wanted};
}
