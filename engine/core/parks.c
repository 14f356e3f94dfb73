/* Chooses the messages that a step parks, and notices the groups that are spread over partitions.
 *
 * The table tells from the order of parking which messages came after a keyless one. So a keyless message is
 * parked after the earlier messages with its key, and before any later message is parked or looked up. */
#include "core/sequencer_parts.h"

enum {
    STEP_PARK_BYTES_MAX = 2 * 1024 * 1024, /* The last message may go beyond this. */
    STEP_PARK_MESSAGES_MAX = 2000,
    KEYLESS_SHARE_DIVISOR = 2, /* keyless messages go first, and leave the rest of a step to other lanes */
};

/* What the step parks so far. */
struct load {
    size_t bytes;
    int64_t count;
};

static bool has_room(const struct load *load, int divisor)
{
    return load->bytes < (size_t)(STEP_PARK_BYTES_MAX / divisor) &&
           load->count < STEP_PARK_MESSAGES_MAX / divisor;
}

static void park_head(struct sequencer *sequencer, struct lane *lane, struct load *load)
{
    struct item *item = lane_head(lane);
    load->bytes += message_size(item->message);
    load->count += message_row_count(item->message);
    struct step_park *park = ARRAY_PUSH(sequencer->step.parks);
    *park = (struct step_park){
        .message = item->message,
        .stream = step_include_stream(&sequencer->step, item->stream),
        .lent = item == lane->sending,
        .is_spread = item->is_spread,
    };
    item->stream->dropped += item->message->unwanted_count;
    if (park->lent)
        item->stream->sending--;
    lane_remove(item);
    stream_settle(sequencer, item);

    if (park->lent) {
        /* The open request keeps the original. */
        lane->lent = true;
        park->message = message_new(item->message);
        sequencer->buffered_count++;
        sequencer->buffered_bytes += buffered_size(park->message);
        return;
    }
    park->failure =
        item->message->refusal != NULL ? failure_new_refusal(item->message->refusal) : item->failure;
    item->message = NULL;
    item->failure = NULL;
    item_free(sequencer, item);
}

/* This must agree with siding._tie, siding._group_tie and siding._follows. */
static bool is_tied_to(const struct message *message, const struct message *keyless)
{
    if (keyless->apparent_group.size > 0)
        return bytes_equal(message->group, keyless->apparent_group);
    return bytes_equal(message->key, keyless->key) && message_key_implies_group(message);
}

/* Parks the earlier messages that are tied to the keyless item. Returns whether the step had room for all. */
static bool park_predecessors(struct sequencer *sequencer, const struct item *keyless, struct load *load)
{
    if (keyless->message->key.size == 0 && keyless->message->apparent_group.size == 0)
        return true;
    LIST_EACH (item, &keyless->stream->items, struct item, stream_link) {
        if (item == keyless)
            break;
        struct lane *lane = item->lane;
        if (lane == NULL || !is_tied_to(item->message, keyless->message))
            continue;
        bool is_parked = false;
        while (!is_parked && has_room(load, KEYLESS_SHARE_DIVISOR)) {
            is_parked = lane_head(lane) == item;
            park_head(sequencer, lane, load);
        }
        lane_divert(sequencer, lane);
        if (!is_parked)
            return false;
    }
    return true;
}

/* Returns the `arrival` of the first keyless message that is left for a later step, or INT64_MAX. */
static int64_t park_keyless(struct sequencer *sequencer, struct load *load)
{
    struct digest no_key = digest_of(BYTES_ABSENT);
    struct lane *lane = lane_find(sequencer, &no_key);
    if (lane == NULL)
        return INT64_MAX;
    while (lane->count > 0 && park_predecessors(sequencer, lane_head(lane), load) &&
           has_room(load, KEYLESS_SHARE_DIVISOR))
        park_head(sequencer, lane, load);
    int64_t first_left = lane->count == 0 ? INT64_MAX : lane_head(lane)->arrival;
    lane_update(sequencer, lane);
    return first_left;
}

int64_t parks_gather(struct sequencer *sequencer)
{
    if (list_is_empty(&sequencer->diverted))
        return INT64_MAX;
    struct load load = {0};
    int64_t arrival_limit = park_keyless(sequencer, &load);
    LIST_EACH (lane, &sequencer->diverted, struct lane, queue_link) {
        if (!has_room(&load, 1))
            break;
        while (lane->count > 0 && lane_head(lane)->arrival < arrival_limit && has_room(&load, 1))
            park_head(sequencer, lane, &load);
        if (lane->count > 0 && has_room(&load, 1))
            continue;
        /* What is left of a long lane goes to the back, so that a lane that has just failed need not wait for
         * it. */
        list_remove(&lane->queue_link);
        lane->queue = NULL;
        lane_update(sequencer, lane);
    }
    return arrival_limit;
}

void parks_block_spread(struct sequencer *sequencer, struct lane *lane)
{
    LIST_EACH (item, &lane->items, struct item, lane_link)
        item->is_spread = true;
    /* People are told at once, however long an open request takes. */
    lane->lend |= lane->sending == lane_head(lane);
    lane_divert(sequencer, lane);
}

/* Whether the last earlier message of the item's lane and topic came from another partition. */
static bool changes_partition(const struct item *item)
{
    for (struct list *link = item->lane_link.previous; link != &item->lane->items; link = link->previous) {
        const struct message *earlier = CONTAINER_OF(link, struct item, lane_link)->message;
        if (bytes_equal(earlier->topic, item->message->topic))
            return earlier->partition != item->message->partition;
    }
    return false;
}

void parks_find_spread(struct sequencer *sequencer)
{
    /* On a route that parks every message, SQL notices this instead. */
    if (!sequencer_blocks_spread(sequencer) || sequencer->policy->table_only)
        return;
    LIST_EACH (stream, &sequencer->streams, struct stream, link) {
        for (struct list *link = stream->items.previous; link != &stream->items; link = link->previous) {
            struct item *item = CONTAINER_OF(link, struct item, stream_link);
            if (item->is_examined)
                break;
            item->is_examined = true;
            if (item->lane != NULL && !item->is_spread && !lane_head(item->lane)->is_spread &&
                changes_partition(item))
                parks_block_spread(sequencer, item->lane);
        }
    }
}
