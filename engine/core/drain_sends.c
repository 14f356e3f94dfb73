/* A claim's way from being marked until it can be handed in. */
#include "core/drain_parts.h"

enum {
    THROTTLED_TRIES_MAX = 40 /* their back-off adds up to about THROTTLE_PATIENCE_MS */
};

static void move_to(struct list *list, struct claim *claim)
{
    list_remove(&claim->link);
    list_append(list, &claim->link);
}

/* A claim whose rest is over goes back unsent, and the round marks it anew. When the drain stops, its failure
 * is recorded instead. */
void drain_end_rests(struct drain *drain)
{
    LIST_EACH (claim, &drain->resting, struct claim, link) {
        if (!drain->stopping && drain->flow->now_ms < claim->rest_until_ms)
            break;
        if (!drain->stopping) {
            failure_free(claim->failure);
            claim->failure = NULL;
            claim->sent = false;
        }
        move_to(&drain->finished, claim);
        drain->resting_count--;
    }
}

void drain_give_up_marks(struct drain *drain, bool all)
{
    for (; all && !list_is_empty(&drain->unread); drain->sending_count--)
        move_to(&drain->finished, LIST_HEAD_OF(&drain->unread, struct claim, link));
    LIST_EACH (claim, &drain->marked, struct claim, link) {
        if (!all && drain->flow->now_ms < claim->send_by_ms)
            break;
        move_to(&drain->finished, claim);
        drain->marked_count--;
    }
}

/* Asked when the request starts. A success that comes later may only mean that the outage has ended. */
static bool others_delivered(const struct drain *drain, const struct claim *claim)
{
    const struct mark *mark = &claim->mark;
    return mark->delivered_since || (mark->failed_ago_ms >= 0 && drain->flow->delivered_start_ms >
                                                                     claim->marked_ms - mark->failed_ago_ms);
}

bool drain_next_send(struct drain *drain, struct send *send)
{
    drain_give_up_marks(drain, drain->stopping);
    struct claim *claim = drain_next_claim(drain);
    if (claim == NULL)
        return false;
    /* The table has not heard of the tries that ended in a rest. */
    if (drain->mode == DRAIN_ONCE && claim->mark.tally.tries < INT32_MAX - UINT8_MAX)
        claim->mark.tally.tries +=
            standings_throttle_count(&drain->flow->standings, &claim->mark.message->group_hash);
    claim->others_delivered = others_delivered(drain, claim);
    move_to(&drain->sending, claim);
    drain->marked_count--;
    drain->sending_count++;
    drain->retrying_count += claim_has_failed(claim);
    *send = (struct send){.message = claim->mark.message, .before = claim->mark.tally, .claim = claim};
    return true;
}

/* `siding drain` tries each group once, and being throttled does not count as that try. */
static void rest_if_worthwhile(struct drain *drain, struct claim *claim)
{
    int32_t count = standings_throttle_count(&drain->flow->standings, &claim->mark.message->group_hash);
    int64_t asked_ms =
        claim->failure->retry_ms > drain->flow->policy->probe_every_ms ? claim->failure->retry_ms : 0;
    if (count >= THROTTLED_TRIES_MAX || count * asked_ms > THROTTLE_PATIENCE_MS)
        return;
    claim->rest_until_ms = drain->flow->now_ms + claim->failure->retry_ms;
    struct list *before = drain->resting.previous;
    while (before != &drain->resting &&
           CONTAINER_OF(before, struct claim, link)->rest_until_ms > claim->rest_until_ms)
        before = before->previous;
    list_remove(&claim->link);
    list_prepend(before, &claim->link);
    drain->resting_count++;
}

const struct failure *drain_sent(struct drain *drain, const struct send *send, const struct outcome *outcome)
{
    struct claim *claim = send->claim;
    move_to(&drain->finished, claim);
    drain->sending_count--;
    drain->retrying_count -= claim_has_failed(claim);
    drain->request_ms = max_i64(drain->flow->now_ms - send->started_ms, 1);
    drain->answered_ms = drain->flow->now_ms;
    claim->was_slow = drain->request_ms > drain->round_trip_ms;
    claim->sent = true;
    if (outcome->class != OUTCOME_SUCCESS)
        claim->failure = failure_new(drain->flow->policy, claim->mark.message, outcome, claim->mark.tally,
                                     claim->others_delivered);
    if (outcome->class == OUTCOME_THROTTLED && drain->mode == DRAIN_ONCE)
        rest_if_worthwhile(drain, claim);
    else if (outcome->class != OUTCOME_SUCCESS && outcome->class != OUTCOME_THROTTLED)
        drain_count_failure(drain);
    return claim->failure;
}

int64_t drain_message_id(const struct send *send)
{
    return send->claim->mark.message_id;
}

bool drain_next_unread(struct drain *drain, struct unread *unread)
{
    struct claim *claim = LIST_HEAD_OF(&drain->unread, struct claim, link);
    if (claim == NULL)
        return false;
    move_to(&drain->sending, claim);
    *unread = (struct unread){claim, &claim->mark, claim->token};
    return true;
}

void drain_read(struct drain *drain, const struct unread *unread, char *reading, const char *refusal)
{
    struct claim *claim = unread->claim;
    move_to(&drain->finished, claim);
    drain->sending_count--;
    claim->reading = reading;
    claim->sent = refusal != NULL; /* A refusal is recorded as the message's outcome. */
    claim->failure = refusal != NULL ? failure_new_refusal(refusal) : NULL;
}
