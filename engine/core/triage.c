/* Chooses which waiting lane goes next.
 *
 * Normally that is the one that has waited longest. But when requests fail one after another, those that have
 * waited longest are the rest of the same failing run, and there may be thousands. So while flow control
 * reports trouble, the lanes that are least likely to belong to that run go first: groups that the target has
 * lately accepted, and then the newest arrivals. A search behind throttled groups goes by arrival alone,
 * since a group is usually accepted right up to the moment when it meets its limit. */
#include "core/sequencer_parts.h"

#include "base/numbers.h"

#include <stdlib.h>

enum {
    /* Lanes that are further back have not been looked up. */
    CANDIDATES_MAX = 448
};

struct rank {
    struct lane *lane;
    bool was_accepted;
    bool ends_stream; /* its head is the last message read from its stream */
    int64_t timestamp_ms;
    size_t arrival;
};

static bool is_cleared(const struct sequencer *sequencer, const struct lane *lane)
{
    const struct stream *stream = lane_head(lane)->stream;
    int64_t now_ms = sequencer->flow->now_ms;
    return now_ms < lane->cleared_until_ms && now_ms < stream->lease_until_ms &&
           stream->phase == PHASE_RUNNING;
}

static bool is_allowed(const struct flow_control *flow, const struct lane *lane)
{
    return !flow_is_troubled(flow) ||
           flow_allows_in_trouble(flow, &lane->entry.key, flow->now_ms - lane->created_ms < FRESH_MS);
}

/* Passes go to the newest lanes, wherever those stand in the queue. */
static struct lane *next_to_pass(const struct sequencer *sequencer)
{
    const struct flow_control *flow = sequencer->flow;
    struct list *link = sequencer->lanes.previous;
    for (int32_t room = PASSING_LANES_MAX; room > 0 && link != &sequencer->lanes;
         room--, link = link->previous) {
        struct lane *lane = CONTAINER_OF(link, struct lane, all_link);
        if (lane_may_pass(sequencer, lane) && is_cleared(sequencer, lane) && is_allowed(flow, lane))
            return lane;
    }
    return NULL;
}

bool lane_may_pass(const struct sequencer *sequencer, const struct lane *lane)
{
    if (lane->queue != &sequencer->wanting)
        return false;
    const struct item *last = CONTAINER_OF(lane->items.previous, struct item, lane_link);
    const struct flow_control *flow = sequencer->flow;
    /* A message stays new through a hold on passes, but only until its group has had a request. */
    int64_t new_since_ms = min_i64(flow->now_ms - FRESH_MS, flow->scope.pass_throttled_ms);
    bool is_fresh = last->arrived_ms >= new_since_ms && last->arrived_ms >= lane->sending_since_ms;
    return flow_may_pass(flow, &lane->entry.key, (struct tally){0}, is_fresh);
}

struct lane *triage_next(const struct sequencer *sequencer)
{
    const struct flow_control *flow = sequencer->flow;
    if (!flow_pace_has_slot(flow))
        return next_to_pass(sequencer);
    if (!flow_is_searching(flow)) {
        struct lane *lane = LIST_HEAD_OF(&sequencer->wanting, struct lane, queue_link);
        return lane != NULL && is_cleared(sequencer, lane) ? lane : NULL;
    }
    int32_t room = CANDIDATES_MAX;
    LIST_EACH (lane, &sequencer->wanting, struct lane, queue_link) {
        if (is_cleared(sequencer, lane) && is_allowed(flow, lane))
            return lane;
        if (--room == 0)
            break;
    }
    return NULL;
}

static int compare_ranks(const void *left_rank, const void *right_rank)
{
    const struct rank *left = left_rank;
    const struct rank *right = right_rank;
    if (left->was_accepted != right->was_accepted)
        return left->was_accepted ? -1 : 1;
    if (left->was_accepted)
        return left->arrival < right->arrival ? -1 : 1;
    if (left->ends_stream != right->ends_stream)
        return left->ends_stream ? -1 : 1;
    if (left->timestamp_ms != right->timestamp_ms)
        return left->timestamp_ms > right->timestamp_ms ? -1 : 1;
    return left->arrival > right->arrival ? -1 : 1;
}

static struct rank rank_of(const struct sequencer *sequencer, struct lane *lane, size_t arrival)
{
    const struct item *head = lane_head(lane);
    return (struct rank){
        .lane = lane,
        .was_accepted = flow_is_troubled(sequencer->flow) &&
                        flow_standing(sequencer->flow, &lane->entry.key) == STANDING_ACCEPTED,
        .ends_stream = head->stream->items.previous == &head->stream_link,
        /* Partitions are read in bursts, so the order of reading says little about which record is newer. */
        .timestamp_ms = sequencer->traits.kind == STREAM_LOG ? head->message->timestamp_ms : 0,
        .arrival = arrival,
    };
}

void triage_sort(struct sequencer *sequencer)
{
    /* Lanes are listed in the order of their arrival, so the last one shows whether any is new. */
    if (list_is_empty(&sequencer->lanes) ||
        CONTAINER_OF(sequencer->lanes.previous, struct lane, all_link)->is_sorted)
        return;
    struct rank *ranks = memory_zeroed(sequencer->lane_table.count + 1, sizeof *ranks);
    size_t count = 0;
    LIST_EACH (lane, &sequencer->lanes, struct lane, all_link) {
        lane->is_sorted = true;
        if (lane->queue == &sequencer->wanting) {
            ranks[count] = rank_of(sequencer, lane, count);
            count++;
        }
    }
    qsort(ranks, count, sizeof *ranks, compare_ranks);
    list_init(&sequencer->wanting);
    for (size_t i = 0; i < count; i++)
        list_append(&sequencer->wanting, &ranks[i].lane->queue_link);
    free(ranks);
}
