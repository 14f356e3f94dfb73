#include "world.h"

static void forget(struct reading *reading)
{
    *reading = (struct reading){
        .stream = reading->stream, .assignment = reading->assignment, .to_commit.offset = -1};
}

void source_offer(struct world *world, struct process *process, struct reading *reading)
{
    forget(reading);
    reading->id = (uint64_t)world_serial(world);
    const char name[] = {(char)('0' + reading->stream), '\0'};
    sequencer_offer(process->dispatcher.sequencer, reading->id, name);
}

void source_revoke(struct world *world, struct process *process, struct reading *reading)
{
    TRACE(world, process, "s%d is revoked", reading->stream);
    sequencer_revoke(process->dispatcher.sequencer, reading->id);
    forget(reading);
}

void source_open(struct world *world, struct process *process)
{
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        process->readings[stream].stream = stream;
        if (!world_is_kafka(world))
            source_offer(world, process, &process->readings[stream]);
    }
    if (world_is_kafka(world))
        broker_rebalance(world);
}

bool source_poll(struct world *world, struct process *process)
{
    bool busy = false;
    for (int stream = 0; stream < world->scenario.streams && broker_is_up(world); stream++)
        busy |=
            (world_is_kafka(world) ? kafka_poll : rabbitmq_poll)(world, process, &process->readings[stream]);
    return busy;
}

void source_obey(struct world *world, struct process *process, const struct stream_command *command)
{
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        struct reading *reading = &process->readings[stream];
        if (reading->id != command->stream_id || command->kind == COMMAND_HALTED)
            continue;
        (world_is_kafka(world) ? kafka_obey : rabbitmq_obey)(world, process, reading, command);
        if (command->kind == COMMAND_CLOSE) {
            TRACE(world, process, "closes s%d", stream);
            source_offer(world, process, reading);
        }
    }
}

bool source_is_cut_off(const struct process *process)
{
    for (int stream = 0; stream < STREAMS_MAX; stream++) {
        if (process->readings[stream].cut)
            return true;
    }
    return false;
}

void source_tick(struct world *world, struct process *process)
{
    for (int stream = 0; stream < world->scenario.streams && !world_is_kafka(world); stream++)
        rabbitmq_confirm(world, process, &process->readings[stream]);
}
