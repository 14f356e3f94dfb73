/* Fills in a step's look-ups, which clear the heads of lanes for sending. It also lists the requests whose
 * fate is unknown, or will be if this process dies. */
#include "core/sequencer_parts.h"

#include "base/numbers.h"

enum {
    /* More lanes are looked up than there are slots. The number follows the target's speed, because an answer
     * goes stale, and because every step stores each cleared lane. */
    LOOK_AHEAD_LANES_MIN = 64,
    LOOK_AHEAD_LANES_MAX = 448,
    LOOK_AHEAD_STEPS = 4,
    LOOK_AHEAD_DECAY_DIVISOR = 8,
    LOOK_AGAIN_MS = 250, /* A clearance is renewed this long before it ends. */
};

static void ask(struct step *step, struct lane *lane)
{
    const struct message *head = lane_head(lane)->message;
    lane->asked_in_step = step->number;
    *ARRAY_PUSH(step->look_ups) = lane->entry.key;
    bool has_other_key = !bytes_equal(head->key, head->group) && message_key_implies_group(head);
    *ARRAY_PUSH(step->look_up_keys) = has_other_key ? digest_of(head->key) : lane->entry.key;
}

/* Returns whether it asked about a head that has not been cleared before. */
static bool ask_if_due(struct sequencer *sequencer, struct lane *lane, int64_t arrival_limit)
{
    if (lane->cleared_until_ms > sequencer->flow->now_ms + LOOK_AGAIN_MS) {
        sequencer->next_look_up_ms =
            min_i64(sequencer->next_look_up_ms, lane->cleared_until_ms - LOOK_AGAIN_MS);
        return false;
    }
    if (lane_head(lane)->arrival >= arrival_limit)
        return false;
    ask(&sequencer->step, lane);
    return lane->cleared_until_ms == INT64_MIN;
}

void look_ups_gather(struct sequencer *sequencer, int64_t arrival_limit)
{
    sequencer->next_look_up_ms = NEVER_MS;
    if (sequencer->flow->suspension != SUSPENSION_NONE)
        return;
    int64_t ahead = max_i64(sequencer->look_ahead, LOOK_AHEAD_LANES_MIN);
    int64_t room = sequencer->policy->concurrency + ahead;
    int64_t new_heads = 0;
    LIST_EACH (lane, &sequencer->wanting, struct lane, queue_link) {
        if (room-- == 0)
            break;
        new_heads += ask_if_due(sequencer, lane, arrival_limit);
    }
    /* A lane that may pass the pace does not wait until it is near the front. */
    struct list *link = sequencer->lanes.previous;
    for (int32_t left = room < 0 ? PASSING_LANES_MAX : 0; left > 0 && link != &sequencer->lanes;
         left--, link = link->previous) {
        struct lane *lane = CONTAINER_OF(link, struct lane, all_link);
        if (lane_may_pass(sequencer, lane) && lane->asked_in_step != sequencer->step.number)
            ask_if_due(sequencer, lane, arrival_limit);
    }
    if (sequencer->step.look_ups.count > 0)
        sequencer->look_ahead =
            min_i64(max_i64(LOOK_AHEAD_STEPS * new_heads, ahead - ahead / LOOK_AHEAD_DECAY_DIVISOR),
                    LOOK_AHEAD_LANES_MAX);
}

void look_ups_apply(struct sequencer *sequencer, const struct step_result *result)
{
    const struct step *step = &sequencer->step;
    int64_t round_trip_ms = sequencer->flow->now_ms - result->sent_ms;
    int64_t cleared_until_ms = result->sent_ms + flow_clearance_ms(round_trip_ms, sequencer->round_trip_ms);
    for (size_t i = 0; i < step->look_ups.count; i++) {
        struct lane *lane = lane_find(sequencer, &step->look_ups.items[i]);
        if (lane == NULL || lane->asked_in_step != step->number || lane->count == 0)
            continue;
        if (result->spread != NULL && result->spread[i])
            parks_block_spread(sequencer, lane);
        else if (result->parked[i])
            lane_divert(sequencer, lane);
        else if (result->suspension == SUSPENSION_NONE && !result->follows_break)
            lane->cleared_until_ms = cleared_until_ms;
    }
}

/* This must agree with siding._topic_tag. */
static uint32_t topic_tag(struct bytes topic)
{
    struct digest digest = digest_of(topic);
    return reader_u32(&(struct reader){.rest = digest_bytes(&digest)});
}

void look_ups_list_cleared(struct sequencer *sequencer)
{
    struct step *step = &sequencer->step;
    const struct message *tagged = NULL; /* most routes have one topic, so its tag is made once */
    uint32_t tag = 0;
    LIST_EACH (lane, &sequencer->lanes, struct lane, all_link) {
        bool is_cleared =
            lane->asked_in_step == step->number || sequencer->flow->now_ms < lane->cleared_until_ms;
        if (lane->count == 0 || !(is_cleared || lane->sending == lane_head(lane)))
            continue;
        const struct message *head = lane_head(lane)->message;
        if (tagged == NULL || !bytes_equal(tagged->topic, head->topic)) {
            tagged = head;
            tag = topic_tag(head->topic);
        }
        *ARRAY_PUSH(step->cleared) =
            (struct step_clearance){lane->entry.key, head->identity, tag, head->partition};
    }
    step->writes_cleared = step->cleared.count > 0 || sequencer->has_cleared;
    sequencer->has_cleared = step->cleared.count > 0;
}

static void add_doubt(struct step *step, const struct message *message, int64_t wait_ms)
{
    *ARRAY_PUSH(step->doubts) = (struct step_doubt){message->group_hash, message->identity, wait_ms};
}

/* This does not wait for the message to be parked: the step may have no room for it, and its stream may be
 * released meanwhile. */
void look_ups_doubt_failures(struct sequencer *sequencer)
{
    LIST_EACH (lane, &sequencer->diverted, struct lane, queue_link) {
        const struct item *head = lane_head(lane);
        if (head->failure != NULL && head->failure->doubt_ms > 0)
            add_doubt(&sequencer->step, head->message, head->failure->doubt_ms);
    }
}

void look_ups_doubt_loans(struct sequencer *sequencer)
{
    struct step *step = &sequencer->step;
    for (size_t i = 0; i < step->parks.count && step->doubt_ms > 0; i++) {
        if (step->parks.items[i].lent)
            add_doubt(step, step->parks.items[i].message, step->fence_ms + step->doubt_ms);
    }
}
