#include "world.h"

void kafka_learn_assignment(struct world *world, const struct event *event)
{
    struct process *process = event->process;
    for (int stream = 0; stream < world->scenario.streams; stream++) {
        const struct broker_stream *log = &world->broker.streams[stream];
        struct reading *reading = &process->readings[stream];
        int64_t assignment = log->owner == process ? log->assignment : 0;
        if (assignment == reading->assignment)
            continue;
        if (reading->assignment != 0)
            source_revoke(world, process, reading);
        reading->assignment = assignment;
        if (assignment != 0)
            source_offer(world, process, reading);
    }
}

static bool commit(struct world *world, const struct process *process, const struct reading *reading,
                   struct start start)
{
    struct broker_stream *log = &world->broker.streams[reading->stream];
    if (log->owner != process || log->assignment != reading->assignment) {
        world_count(world, PATH_ZOMBIE_COMMIT);
        return false;
    }
    log->committed = start;
    /* Until a re-created topic has been noticed, its offsets are those of the old one. */
    bool mistaken = log->generation > 0 && world->database.streams[reading->stream].resets == 0;
    for (int i = 0; i < log->count && log->entries[i].offset < start.offset && !mistaken; i++)
        judge_ack(world, log->entries[i].number);
    return true;
}

static void seek(struct world *world, struct process *process, struct reading *reading)
{
    const struct broker_stream *log = &world->broker.streams[reading->stream];
    uint64_t fresh_epoch = (uint64_t)world_serial(world);
    struct start start = offsets_choose_start(&reading->checkpoint, &log->committed, fresh_epoch);
    reading->start_pending = false;
    bool is_rewound = offsets_is_rewound(&reading->checkpoint, &log->committed);
    judge_start(world, reading, is_rewound);
    if (is_rewound) {
        world_count(world, PATH_MIRROR_AHEAD);
        store_incident(process, INCIDENT_DATABASE_REWOUND);
    }
    if (log->committed.epoch == 0 && log->committed.offset >= 0) {
        if (!commit(world, process, reading, (struct start){.epoch = start.epoch, .offset = start.offset}))
            return; /* the revocation is on its way */
        world_count(world, PATH_OFFSET_RESET);
        judge_allow_replay(world, reading->stream); /* a zombie may have sent more since the reset */
    }
    TRACE(world, process, "reads s%d from offset %" PRId64 " in epoch %" PRIu64, reading->stream,
          start.offset, start.epoch);
    sequencer_started(process->dispatcher.sequencer, reading->id, start);
    reading->started = true;
    reading->position = start.offset;
    reading->generation = log->generation;
}

static const struct entry *next_entry(const struct broker_stream *log, int64_t position)
{
    for (int i = 0; i < log->count && position < log->end; i++) {
        if (log->entries[i].offset >= position && !log->entries[i].gone)
            return &log->entries[i];
    }
    return NULL;
}

static bool fetch(struct world *world, struct process *process, struct reading *reading)
{
    const struct broker_stream *log = &world->broker.streams[reading->stream];
    if (reading->position > log->end || reading->generation != log->generation) {
        reading->position = 0;
        reading->generation = log->generation;
        reading->end_reported = false;
    }
    if (reading->position == log->end && reading->end_reported)
        return false;
    const struct entry *entry = next_entry(log, reading->position);
    struct delivery delivery = {.stream_id = reading->id, .end_offset = log->end};
    if (entry != NULL) {
        TRACE(world, process, "reads m%d at offset %" PRId64, entry->number, entry->offset);
        judge_read(world, entry->number, reading);
        delivery.message = traffic_read(world, entry->number, entry->offset);
    }
    reading->position = entry == NULL ? log->end : entry->offset + 1;
    reading->end_reported = entry == NULL;
    sequencer_receive(process->dispatcher.sequencer, &delivery);
    return true;
}

static void flush_commit(struct world *world, const struct process *process, struct reading *reading)
{
    if (reading->to_commit.offset < 0 || !broker_is_up(world))
        return;
    commit(world, process, reading, reading->to_commit);
    reading->to_commit.offset = -1;
}

bool kafka_poll(struct world *world, struct process *process, struct reading *reading)
{
    /* partition_was_ours */
    bool busy = reading->start_pending && process->flow.now_ms < reading->lease_until_ms;
    if (busy)
        seek(world, process, reading);
    if (!reading->started)
        return busy;
    flush_commit(world, process, reading);
    while (sequencer_wants_delivery(process->dispatcher.sequencer) && fetch(world, process, reading))
        busy = true;
    return busy;
}

static void begin_seek(struct world *world, const struct event *event)
{
    (void)world;
    struct reading *reading = event->subject;
    reading->start_pending |= reading->id == (uint64_t)event->value;
}

void kafka_obey(struct world *world, struct process *process, struct reading *reading,
                const struct stream_command *command)
{
    reading->lease_until_ms = command->lease_until_ms;
    if (command->kind == COMMAND_START) {
        reading->checkpoint = command->start;
        reading->checkpoint.resets = command->resets;
        world_after(
            world, world_between(world, 0, world_mishap(world, 10) ? 1500 : 20),
            (struct event){
                .fire = begin_seek, .process = process, .subject = reading, .value = (int64_t)reading->id});
    } else if (command->kind == COMMAND_SETTLE && command->start.offset >= 0) {
        reading->to_commit = command->start;
        reading->to_commit.resets = reading->checkpoint.resets;
        if (world->plant == PLANT_EARLY_ACK)
            reading->to_commit.offset = reading->position;
        flush_commit(world, process, reading);
    }
}
