#include "faults.h"
#include "world.h"

struct confirmation {
    uint64_t stream_id;
    int64_t step;
};

void rabbitmq_learn_of_cut(struct world *world, const struct event *event)
{
    struct reading *reading = event->subject;
    if (reading->id != (uint64_t)event->value)
        return;
    source_revoke(world, event->process, reading);
    source_offer(world, event->process, reading);
}

static void acknowledge(struct world *world, const struct reading *reading, int place)
{
    const struct entry *entry = &world->broker.streams[reading->stream].entries[place];
    judge_ack(world, entry->number);
    if (reading->cut) {
        world_count(world, PATH_ACK_LOST);
        return;
    }
    if (!entry->unacked || entry->has_held_ack)
        world_fail(world, "No loss", "m%d is acknowledged twice, or on another channel", entry->number);
    broker_ack(world, reading->stream, place);
}

static bool has_unread(const struct world *world, const struct reading *reading)
{
    const struct broker_stream *queue = &world->broker.streams[reading->stream];
    if (queue->consumer != reading || queue->unacked == world->scenario.traits.prefetch)
        return false;
    for (int place = 0; place < queue->count; place++) {
        if (!queue->entries[place].gone && !queue->entries[place].unacked)
            return true;
    }
    return false;
}

/* With intake closed, acks wait until all that the broker has sent is settled, since each would bring another
 * delivery. The channel is then closed, once the broker has applied them. */
static void flush_acks(struct world *world, struct process *process, struct reading *reading)
{
    bool admits = flow_admits(&process->flow) || reading->is_finishing;
    if (!admits && (reading->unsettled > 0 || has_unread(world, reading)))
        return;
    for (int i = 0; i < reading->withheld_count; i++)
        acknowledge(world, reading, reading->withheld[i]);
    reading->withheld_count = 0;
    reading->acked_step = reading->settled_step;
    bool may_close = !world->broker.streams[reading->stream].holds_acks || world->plant == PLANT_EARLY_CLOSE;
    if (!admits && reading->subscribed && may_close) {
        TRACE(world, process, "rests from s%d", reading->stream);
        world_count(world, PATH_CHANNEL_RESTED);
        broker_close_channel(world, &world->broker.streams[reading->stream], reading);
        reading->subscribed = false;
    }
}

static bool has_copies(const struct broker_stream *queue)
{
    bool is_published[MESSAGES_MAX] = {0};
    for (int place = 0; place < queue->count; place++) {
        if (is_published[queue->entries[place].number])
            return true;
        is_published[queue->entries[place].number] = true;
    }
    return false;
}

static void deliver(struct world *world, struct process *process, struct reading *reading, int place)
{
    struct broker_stream *queue = &world->broker.streams[reading->stream];
    struct entry *entry = &queue->entries[place];
    struct sequencer *sequencer = process->dispatcher.sequencer;
    struct delivery delivery = {
        .stream_id = reading->id,
        .message = traffic_read(world, entry->number, -1),
        .tag = (uint64_t)place,
        .redelivered = entry->delivered,
        .recognisable = world->scenario.has_ids,
        .is_counted = queue->counts_returns && entry->returns > 0 && world->plant != PLANT_UNSEEN_RETURNS,
        .id_hash = world->scenario.has_ids ? traffic_id_hash(world, entry->number) : 0,
        .nonce = traffic_nonce(world, entry->number),
    };
    TRACE(world, process, "reads m%d%s", entry->number, entry->delivered ? ", redelivered" : "");
    /* A message that was published twice repeats its id too, and a failover can lose receipts unnoticed. */
    bool has_own_id = world->scenario.has_ids && !world->traffic.ids_repeat && !has_copies(queue) &&
                      world->failover.count == 0;
    world->judge.fates[entry->number].replayable |= entry->delivered && !has_own_id;
    entry->delivered = entry->unacked = true;
    queue->unacked++;
    reading->unsettled++;
    if (delivery.is_counted)
        world_count(world, PATH_RETURN_COUNTED);
    if (world->plant == PLANT_EARLY_ACK)
        acknowledge(world, reading, place);

    size_t held = sequencer_unsettled_count(sequencer);
    sequencer_receive(sequencer, &delivery);
    if (delivery.redelivered && !process->stopping && sequencer_unsettled_count(sequencer) == held)
        world_count(world, PATH_RECOGNISED);
}

static void subscribe_if_allowed(struct world *world, struct process *process, struct reading *reading)
{
    struct broker_stream *queue = &world->broker.streams[reading->stream];
    if (reading->subscribed || reading->cut || reading->is_finishing || queue->consumer != NULL ||
        !flow_admits(&process->flow) || process->flow.now_ms >= reading->lease_until_ms)
        return;
    TRACE(world, process, "subscribes to s%d", reading->stream);
    queue->consumer = reading;
    reading->subscribed = reading->has_subscribed = reading->owes_end = true;
}

bool rabbitmq_poll(struct world *world, struct process *process, struct reading *reading)
{
    struct broker_stream *queue = &world->broker.streams[reading->stream];
    struct sequencer *sequencer = process->dispatcher.sequencer;
    if (!reading->started)
        return false;
    flush_acks(world, process, reading);
    subscribe_if_allowed(world, process, reading);
    bool busy = false;
    for (int place = 0; place < queue->count && queue->unacked < world->scenario.traits.prefetch; place++) {
        if (queue->consumer != reading || queue->entries[place].gone || queue->entries[place].unacked)
            continue;
        if (!reading->has_received)
            reading->is_stuck = faults_unsettle(world, process);
        reading->has_received = true;
        if (reading->is_stuck || !sequencer_wants_delivery(sequencer))
            return busy;
        deliver(world, process, reading, place);
        busy = true;
    }
    if (!reading->owes_end || reading->cut)
        return busy;
    reading->owes_end = false;
    sequencer_receive(sequencer, &(struct delivery){.stream_id = reading->id,
                                                    .tag = (uint64_t)reading->end_request,
                                                    .is_unread = !reading->has_subscribed});
    return true;
}

void rabbitmq_obey(struct world *world, struct process *process, struct reading *reading,
                   const struct stream_command *command)
{
    reading->lease_until_ms = command->lease_until_ms;
    if (command->kind == COMMAND_START) {
        if (command->keeps_failing)
            store_incident(process, INCIDENT_READING_FAILS);
        sequencer_started(process->dispatcher.sequencer, reading->id,
                          (struct start){.offset = world->scenario.traits.prefetch});
    } else if (command->kind == COMMAND_SETTLE) {
        if (command->ids_repeat)
            world_count(world, PATH_IDS_REPEAT);
        reading->started |= command->may_subscribe;
        for (size_t i = 0; i < command->acks.count; i++)
            reading->withheld[reading->withheld_count++] = (uint8_t)command->acks.items[i];
        reading->unsettled -= (int)command->acks.count;
        reading->settled_step = command->step;
        flush_acks(world, process, reading);
    } else if (command->kind == COMMAND_FINISH) {
        reading->is_finishing = reading->owes_end = true;
        reading->end_request = command->step;
        world_after(world, world_between(world, 0, 20), (struct event){.process = process});
    } else {
        broker_close_channel(world, &world->broker.streams[reading->stream], reading);
    }
}

static void confirmed(struct world *world, const struct event *event)
{
    (void)world;
    const struct confirmation *confirmation = event->subject;
    sequencer_confirmed(event->process->dispatcher.sequencer, confirmation->stream_id, confirmation->step);
}

void rabbitmq_confirm(struct world *world, struct process *process, struct reading *reading)
{
    if (!reading->started || reading->cut || !broker_is_up(world))
        return;
    struct confirmation *confirmation = world_allocate(world, 1, sizeof *confirmation);
    *confirmation = (struct confirmation){reading->id, reading->acked_step};
    world_after(world, world_between(world, 0, 200),
                (struct event){.fire = confirmed, .process = process, .subject = confirmation});
}
