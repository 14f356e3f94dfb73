/* What a database that has gone back in time excuses, and what it does not. */
#include "world.h"

static void allow_all_replays(struct world *world)
{
    for (int stream = 0; stream < world->scenario.streams; stream++)
        judge_allow_replay(world, stream);
}

static void note_survivors(struct world *world, const struct row *rows)
{
    for (const struct row *row = rows; row != NULL; row = row->next)
        world->judge.fates[traffic_number(&row->identity)].is_lost = false;
}

void judge_rewind(struct world *world, const struct database *survivor, bool has_sign)
{
    struct judge *judge = &world->judge;
    bool is_queue = world->scenario.traits.kind == STREAM_QUEUE;
    judge->is_rewind_untold = true;
    for (int number = 0; number < world->traffic.published; number++) {
        struct fate *fate = &judge->fates[number];
        fate->is_lost = is_queue && fate->parked;
        fate->replayable |= fate->skipped;
    }
    for (int number = 0; number < GROUPS_MAX; number++)
        note_survivors(world, survivor->groups[number].rows);
    note_survivors(world, survivor->inbox);

    for (int stream = 0; stream < world->scenario.streams; stream++)
        judge->lacks_checkpoint[stream] |=
            survivor->streams[stream].checkpoint.data != world->database.streams[stream].checkpoint.data;
    /* Kafka need not show that a copy of the files lacks some deliveries from the table. */
    if (!has_sign)
        allow_all_replays(world);
}

/* Whether most readers of a queue last long enough to park all that they get. */
static bool have_readers_time(const struct scenario *scenario)
{
    const struct unrest *unrest = &scenario->unrest;
    if (unrest->count == 0)
        return scenario->fault_count == 0;
    return !unrest->is_fatal && unrest->within_ms >= 10 * scenario->database_latency_ms &&
           scenario->policy.buffer_bytes > MESSAGES_MAX * 4 * BODY_BYTES_MAX;
}

void judge_incident(struct world *world, enum incident_kind kind)
{
    if (kind == INCIDENT_READING_FAILS && have_readers_time(&world->scenario))
        world_fail(world, "Progress", "the route is halted although its readers could park what came back");
    if (kind != INCIDENT_DATABASE_REWOUND)
        return;
    if (world->failover.count == 0)
        world_fail(world, "Rewound", "a rewind is reported although there was none");
    world->judge.is_rewind_untold = false;
    allow_all_replays(world);
}

void judge_start(struct world *world, const struct reading *reading, bool is_reported)
{
    const struct broker_stream *log = &world->broker.streams[reading->stream];
    const struct start *checkpoint = &reading->checkpoint;
    if (is_reported)
        judge_incident(world, INCIDENT_DATABASE_REWOUND);
    else if (world->judge.is_rewind_untold && checkpoint->epoch != 0 &&
             log->committed.epoch == checkpoint->epoch && log->committed.offset > checkpoint->first_unsettled)
        world_fail(world, "Rewound", "Kafka is ahead of the checkpoint of s%d, and nobody is told",
                   reading->stream);
}

void judge_takeover(struct world *world, int stream)
{
    if (world->judge.lacks_checkpoint[stream])
        judge_allow_replay(world, stream);
}

void judge_resume(struct world *world)
{
    for (int number = 0; number < world->traffic.published; number++) {
        struct fate *fate = &world->judge.fates[number];
        fate->skipped |= fate->is_lost;
        fate->replayable |= fate->is_lost;
        fate->is_lost = false;
    }
}
