#include "world.h"

enum {
    DELIVERY_LIMIT = 20,
    UNSYNCED_MS_MAX =
        RECEIPTS_GRACE_MS - 500 /* how far back a crash can undo acks, and how long they are held */
};

void broker_init(struct broker *broker)
{
    for (int stream = 0; stream < STREAMS_MAX; stream++)
        broker->streams[stream].committed.offset = -1;
}

bool broker_is_up(const struct world *world)
{
    return world->now_ms >= world->broker.down_until_ms;
}

static void notify_readers(struct world *world, int stream)
{
    for (int slot = 0; slot < RUNNERS_MAX; slot++) {
        struct process *process = world->slots[slot];
        if (process != NULL && process->readings[stream].started)
            world_after(world, world_between(world, 0, 3), (struct event){.process = process});
    }
}

void broker_publish(struct world *world, int number)
{
    int stream = world->traffic.records[number].stream;
    struct broker_stream *log = &world->broker.streams[stream];
    log->entries[log->count++] = (struct entry){.number = number, .offset = log->end++};
    if (random_percent(&world->random, world->scenario.gap_percent))
        log->end += world_between(world, 1, 200);
    notify_readers(world, stream);
}

bool broker_is_settled(const struct world *world)
{
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        const struct broker_stream *log = &world->broker.streams[stream];
        if (world_is_kafka(world) && max_i64(log->committed.offset, 0) != log->end)
            return false;
        for (int i = 0; i < log->count && !world_is_kafka(world); i++) {
            if (!log->entries[i].gone)
                return false;
        }
    }
    return true;
}

/* Usually at once. Until then the process is a zombie. */
static int64_t news_delay_ms(struct world *world)
{
    return world_between(world, 0, world_mishap(world, 30) ? 2500 : 20);
}

static void announce(struct world *world)
{
    for (int slot = 0; slot < RUNNERS_MAX; slot++) {
        if (world->slots[slot] != NULL)
            world_after(world, news_delay_ms(world),
                        (struct event){.fire = kafka_learn_assignment, .process = world->slots[slot]});
    }
}

static void rebalance(struct world *world, const struct event *event)
{
    (void)event;
    broker_rebalance(world);
}

void broker_rebalance(struct world *world)
{
    const struct process *members[RUNNERS_MAX];
    int count = 0;
    for (int slot = 0; slot < RUNNERS_MAX; slot++) {
        const struct process *process = world->slots[slot];
        if (process != NULL && world->now_ms >= process->frozen_until_ms)
            members[count++] = process;
        else if (process != NULL) /* it joins again when it thaws */
            world_after(world, process->frozen_until_ms - world->now_ms, (struct event){.fire = rebalance});
    }
    bool eager = random_percent(&world->random, 50);
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        struct broker_stream *log = &world->broker.streams[stream];
        const struct process *owner = count == 0 ? NULL : members[world_between(world, 0, count - 1)];
        if (eager || owner != log->owner)
            log->assignment = world_serial(world);
        log->owner = owner;
        TRACE(world, NULL, "s%d is assigned to %s", stream, owner == NULL ? "nobody" : owner->name);
    }
    announce(world);
}

static void apply_ack(struct broker_stream *queue, struct entry *entry)
{
    entry->unacked = entry->has_held_ack = false;
    entry->gone = true;
    queue->unacked--;
}

static void apply_held_acks(struct world *world, const struct event *event)
{
    struct broker_stream *queue = &world->broker.streams[event->value];
    TRACE(world, NULL, "s%d applies acks again", (int)event->value);
    queue->holds_acks = false;
    for (int i = 0; i < queue->count; i++) {
        if (queue->entries[i].has_held_ack)
            apply_ack(queue, &queue->entries[i]);
    }
    notify_readers(world, (int)event->value);
}

void broker_ack(struct world *world, int stream, int place)
{
    struct broker_stream *queue = &world->broker.streams[stream];
    struct entry *entry = &queue->entries[place];
    if (queue->counts_returns && !queue->holds_acks && world_mishap(world, 5)) {
        TRACE(world, NULL, "s%d holds acks back", stream);
        queue->holds_acks = true;
        world_after(world, world_between(world, 1, UNSYNCED_MS_MAX),
                    (struct event){.fire = apply_held_acks, .value = stream});
    }
    entry->acked_at_ms = world->now_ms;
    entry->has_held_ack = queue->holds_acks;
    if (!entry->has_held_ack)
        apply_ack(queue, entry);
}

static void requeue(struct world *world, const struct broker_stream *queue, struct entry *entry)
{
    if (entry->has_held_ack)
        world_count(world, PATH_ACK_FORGOTTEN);
    entry->unacked = entry->has_held_ack = false;
    entry->delivered = true;
    if (++entry->returns < DELIVERY_LIMIT || !queue->counts_returns)
        return;
    TRACE(world, NULL, "m%d has been handed back too often", entry->number);
    judge_drop(world, entry->number);
    entry->gone = true;
    entry->acked_at_ms = INT64_MIN;
}

void broker_close_channel(struct world *world, struct broker_stream *queue, const struct reading *reading)
{
    if (reading == NULL || queue->consumer != reading)
        return;
    /* The broker has filled the prefetch, whether or not the process has read all that. */
    int unread = world->scenario.traits.prefetch - queue->unacked;
    for (int i = 0; i < queue->count; i++) {
        struct entry *entry = &queue->entries[i];
        if (entry->unacked || (!entry->gone && unread-- > 0))
            requeue(world, queue, entry);
    }
    queue->consumer = NULL;
    queue->unacked = 0;
}

static void cut(struct world *world, struct process *process, int stream)
{
    struct reading *reading = &process->readings[stream];
    broker_close_channel(world, &world->broker.streams[stream], reading);
    if (reading->started && !reading->cut) {
        TRACE(world, process, "the broker drops its connection to s%d", stream);
        reading->cut = true;
        world_after(world, news_delay_ms(world),
                    (struct event){.fire = rabbitmq_learn_of_cut,
                                   .process = process,
                                   .subject = reading,
                                   .value = (int64_t)reading->id});
    }
}

static void miss(struct world *world, const struct event *event)
{
    struct process *process = event->subject;
    if (world_is_kafka(world))
        broker_rebalance(world);
    for (int stream = 0; stream < world->scenario.streams && !world_is_kafka(world); stream++)
        cut(world, process, stream);
}

void broker_miss(struct world *world, struct process *process, int64_t delay_ms)
{
    world_after(world, delay_ms, (struct event){.fire = miss, .subject = process});
}

static void cut_all(struct world *world, int stream)
{
    struct broker_stream *queue = &world->broker.streams[stream];
    broker_close_channel(world, queue, queue->consumer);
    for (int slot = 0; slot < RUNNERS_MAX; slot++) {
        if (world->slots[slot] != NULL)
            cut(world, world->slots[slot], stream);
    }
}

void broker_reassign(struct world *world)
{
    if (world_is_kafka(world))
        broker_rebalance(world);
    else
        cut_all(world, world_between(world, 0, world->scenario.streams - 1));
}

static void undo_acks(struct world *world, struct broker_stream *queue, int64_t since_ms)
{
    for (int i = 0; i < queue->count; i++) {
        struct entry *entry = &queue->entries[i];
        if (entry->gone && entry->acked_at_ms > since_ms) {
            entry->gone = false;
            world_count(world, PATH_ACK_UNDONE);
        }
    }
}

void broker_crash(struct world *world)
{
    int64_t span_ms = world_between(world, 1, 1500);
    int64_t synced_ms = world->now_ms - world_between(world, 0, UNSYNCED_MS_MAX);
    TRACE(world, NULL, "the broker crashes, and is back in %" PRId64 " ms", span_ms);
    world->broker.down_until_ms = world->now_ms + span_ms;
    if (world_is_kafka(world)) {
        world_after(world, span_ms, (struct event){.fire = rebalance});
        return;
    }
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        cut_all(world, stream);
        undo_acks(world, &world->broker.streams[stream], synced_ms);
    }
}

void broker_compact(struct world *world, int stream)
{
    struct broker_stream *log = &world->broker.streams[stream];
    if (log->count == 0)
        return;
    struct entry *entry = &log->entries[world_between(world, max_i64(log->count - 8, 0), log->count - 1)];
    TRACE(world, NULL, "m%d is compacted away", entry->number);
    world_count(world, PATH_COMPACTED);
    entry->gone = world->judge.fates[entry->number].removed = true;
}

/* Kafka's tools reset only a group that has no members, though one may not know yet that it has been dropped.
 */
void broker_reset_offset(struct world *world, int stream)
{
    struct broker_stream *log = &world->broker.streams[stream];
    int first = world_between(world, 0, log->count);
    log->committed = (struct start){.offset = first == log->count ? log->end : log->entries[first].offset};
    TRACE(world, NULL, "the offset of s%d is reset to %" PRId64, stream, log->committed.offset);
    for (int i = 0; i < first; i++)
        world->judge.fates[log->entries[i].number].removed = true;
    judge_allow_replay(world, stream);
    for (int each = 0; each < world->scenario.streams; each++)
        world->broker.streams[each].owner = NULL;
    broker_rebalance(world);
}

void broker_recreate(struct world *world, int stream)
{
    for (int each = 0; each < world->scenario.streams; each++) {
        if (world->broker.streams[each].generation > 0)
            return;
    }
    struct broker_stream *log = &world->broker.streams[stream];
    TRACE(world, NULL, "s%d is deleted and created again", stream);
    for (int i = 0; i < log->count; i++)
        world->judge.fates[log->entries[i].number].removed = true;
    log->count = 0;
    log->end = 0;
    log->generation++;
    log->committed = (struct start){.offset = -1};
    notify_readers(world, stream);
}
