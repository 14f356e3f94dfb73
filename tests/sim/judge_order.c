/* The checks of Order and No rewind, with late requests and spread groups. */
#include "world.h"

static const struct record *record_of(const struct world *world, int number)
{
    return &world->traffic.records[number];
}

/* A spread group has an order only within each partition. */
static int line_of(const struct world *world, int number)
{
    const struct record *record = record_of(world, number);
    return record->group < world->scenario.spread_groups ? record->stream : 0;
}

/* A person who releases a spread group accepts what its other partition may be doing. */
static bool excludes(const struct world *world, int number, int other)
{
    int group = record_of(world, number)->group;
    return record_of(world, other)->group == group &&
           (line_of(world, other) == line_of(world, number) || world->judge.released_ms[group] == 0);
}

static void check_others(struct world *world, int number)
{
    int group = record_of(world, number)->group;
    for (int other = 0; other < world->traffic.published; other++) {
        const struct fate *fate = &world->judge.fates[other];
        if (!excludes(world, number, other))
            continue;
        if (world->now_ms < fate->open_until_ms)
            world_fail(world, "Order", "m%d is sent while another request of g%d is open", number, group);
        if (other != number && world->now_ms < fate->applied_late_ms)
            world_fail(world, "Order", "m%d is sent before the target has applied m%d", number, other);
        if (other < number && line_of(world, other) == line_of(world, number) && !fate_has_ended(fate))
            world_fail(world, "Order", "m%d overtakes m%d", number, other);
    }
}

void judge_request(struct world *world, int number, int64_t ends_ms)
{
    struct fate *fate = &world->judge.fates[number];
    int *newest_sent = &world->judge.newest_sent[record_of(world, number)->group][line_of(world, number)];
    check_others(world, number);
    if (!fate->replayable && number < *newest_sent)
        world_fail(world, "No rewind", "m%d is sent after m%d", number, *newest_sent);
    if (!fate->replayable && fate->skipped && !fate->has_twin)
        world_fail(world, "No rewind", "m%d is sent after it was skipped", number);
    if (!fate->replayable && fate->accepted)
        world_count(world, PATH_REPEAT);
    fate->open_until_ms = ends_ms;
    *newest_sent = (int)max_i64(*newest_sent, number);
}

void judge_late(struct world *world, int number, int64_t applied_ms)
{
    struct fate *fate = &world->judge.fates[number];
    fate->applied_late_ms = max_i64(fate->applied_late_ms, applied_ms);
}

void judge_read(struct world *world, int number, const struct reading *reading)
{
    world->judge.fates[number].read_in = reading->id;
    world->judge.fates[number].read_ms = world->now_ms;
}

static bool is_in_other_partition(const struct world *world, int number, int other)
{
    return record_of(world, other)->group == record_of(world, number)->group &&
           line_of(world, other) != line_of(world, number) &&
           record_of(world, other)->poison != POISON_KEYLESS;
}

void judge_lane(struct world *world, const struct process *process, int number)
{
    for (int other = 0; other < world->traffic.published; other++) {
        const struct fate *fate = &world->judge.fates[other];
        bool is_in_hand = fate->read_in != 0 && fate->read_ms < world->now_ms &&
                          fate->read_in == process->readings[record_of(world, other)->stream].id &&
                          !fate_has_ended(fate) && !fate->parked;
        if (is_in_hand && is_in_other_partition(world, number, other))
            world_fail(world, "Spread", "m%d is sent while %s has m%d from another partition", number,
                       process->name, other);
    }
}

void judge_mark(struct world *world, const struct group *group, const struct row *marked)
{
    int number = traffic_number(&marked->identity);
    int64_t released_ms = world->judge.released_ms[group->id % GROUPS_MAX];
    if (marked->is_moved || world->judge.fates[number].parked_ms <= released_ms)
        return;
    for (const struct row *row = group->rows; row != NULL; row = row->next) {
        int other = traffic_number(&row->identity);
        if (is_in_other_partition(world, number, other) && world->judge.fates[other].parked_ms > released_ms)
            world_fail(world, "Spread", "m%d is to be sent, with m%d parked from another partition", number,
                       other);
    }
}

void judge_spread(struct world *world, int group)
{
    if (group >= world->scenario.spread_groups)
        world_fail(world, "Spread", "g%d is taken for spread, although it lies in one partition", group);
}
