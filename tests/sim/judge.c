#include "world.h"

#include <math.h>

enum {
    ACTS_WITHIN_MS = 1000,
    ISOLATION_SLACK_MS = 2000
};

/* A leaky bucket, with the burst that flow control documents. */
static void check_rate(struct world *world, struct process *process)
{
    double rate = world->scenario.policy.sends_per_second;
    if (rate == 0)
        return;
    double leaked = rate * (double)(world->now_ms - process->last_send_ms) / 1000;
    process->recent_sends = fmax(process->recent_sends - leaked, 0) + 1;
    process->last_send_ms = world->now_ms;
    if (process->recent_sends > 1 + rate / 50 + 1e-6)
        world_fail(world, "Rate", "%s sends faster than %g a second", process->name, rate);
}

/* A person's release, a replay or a takeover may bring a message back sooner, so only a job is held to this:
 * it keeps the wait in its own memory. */
static void check_retry_after(struct world *world, const struct process *process, const struct send *send)
{
    const struct fate *fate = &world->judge.fates[traffic_number(&send->message->identity)];
    if (fate->throttled_by != process->token || process->dispatcher.sequencer != NULL)
        return;
    world_count(world, PATH_JOB_THROTTLED);
    if (world->now_ms < fate->retry_after_ms && !fate->replayable && !fate->accepted)
        world_fail(world, "Throttling", "m%d is sent before its Retry-After",
                   traffic_number(&send->message->identity));
}

void judge_dispatch(struct world *world, struct process *process, const struct send *send)
{
    int number = traffic_number(&send->message->identity);
    int group = traffic_group(&send->message->group_hash);
    const struct database *database = &world->database;
    int64_t stopped_ms = min_i64(database->held_at_ms[group], database->paused_at_ms);
    if (world->now_ms - ACTS_WITHIN_MS > stopped_ms && world->now_ms >= process->database_slow_until_ms)
        world_fail(world, "Hold", "m%d is sent %" PRId64 " ms after a hold or a pause", number,
                   world->now_ms - stopped_ms);
    if (process->requests_open > world->scenario.policy.concurrency)
        world_fail(world, "Concurrency", "%s has %d requests open", process->name, process->requests_open);
    int64_t size_max = world->scenario.policy.limits.message_bytes;
    if (send->message->refusal != NULL || traffic_is_keyless(world, &send->message->identity) ||
        (size_max > 0 && (int64_t)send->message->body.size > size_max))
        world_fail(world, "Refusal", "m%d is sent although a person must see it first", number);
    if (send->lane != NULL && world->scenario.policy.table_only)
        world_fail(world, "Order", "m%d is sent without having been arranged", number);
    if (send->message->is_unwanted)
        world_fail(world, "Refusal", "m%d is sent although it is filtered out", number);
    if (send->lane != NULL && group < world->scenario.spread_groups)
        judge_lane(world, process, number);
    check_rate(world, process);
    check_retry_after(world, process, send);
}

void judge_failure(struct world *world, int number, int outage, const struct failure *failure)
{
    struct fate *fate = &world->judge.fates[number];
    fate->outage = fate->outage == 0 || fate->outage == outage ? outage : NOT_ONLY_AN_OUTAGE;
    if (failure_is_final(failure) && fate->outage != NOT_ONLY_AN_OUTAGE)
        world_fail(world, "Outage", "m%d is blocked by one outage alone", number);
}

void judge_throttled(struct world *world, const struct process *process, int number, struct tally before,
                     const struct outcome *outcome, const struct failure *failure)
{
    if (failure_is_final(failure) || failure->tally.attempts != before.attempts)
        world_fail(world, "Throttling", "m%d uses an attempt by being throttled", number);
    if (failure->retry_ms < outcome->retry_after_ms)
        world_fail(world, "Throttling", "m%d is due before its Retry-After", number);
    if (process->flow.breaker.open)
        world_fail(world, "Throttling", "the breaker of %s is open after an answer", process->name);
    world->judge.fates[number].throttled_by = process->token;
    world->judge.fates[number].retry_after_ms = world->now_ms + outcome->retry_after_ms;
}

void judge_isolation(struct world *world)
{
    if (!world->scenario.is_quiet)
        return;
    int64_t patience_ms = world->scenario.policy.probe_every_ms + ISOLATION_SLACK_MS;
    for (int number = 0; number < world->traffic.published; number++) {
        struct fate *fate = &world->judge.fates[number];
        if (fate_has_ended(fate) || target_fails_group(world, world->traffic.records[number].group))
            continue;
        if (fate->seen_ms == 0)
            fate->seen_ms = world->now_ms;
        if (world->now_ms - fate->seen_ms > patience_ms)
            world_fail(world, "Isolation", "m%d is held up by groups that fail", number);
    }
}

void judge_ack(struct world *world, int number)
{
    const struct fate *fate = &world->judge.fates[number];
    if (!fate_has_ended(fate) && !fate->parked)
        world_fail(world, "No loss", "m%d is acknowledged, but neither accepted nor parked", number);
}

void judge_park(struct world *world, int number)
{
    struct fate *fate = &world->judge.fates[number];
    fate->parked = true;
    fate->parked_ms = world->now_ms;
    fate->is_lost = false;
}

void judge_drop(struct world *world, int number)
{
    const struct fate *fate = &world->judge.fates[number];
    if (!fate_has_ended(fate) && !fate->parked)
        world_fail(world, "No loss", "the queue drops m%d at its delivery limit", number);
}

void judge_skip(struct world *world, const struct group *group, const struct row *row)
{
    int number = traffic_number(&row->identity);
    struct fate *fate = &world->judge.fates[number];
    fate->skipped = true;
    /* A drain that has yet to notice a failover may have a mark from the old server. */
    fate->replayable |= world->failover.count > 0 && !failover_is_over(world);
    /* Skipping one copy of a message does not stop another. */
    for (const struct row *other = group->rows; other != NULL; other = other->next)
        fate->has_twin |= other != row && traffic_number(&other->identity) == number;
}

void judge_memory(struct world *world, const struct process *process)
{
    const struct scenario *scenario = &world->scenario;
    const struct policy *policy = &scenario->policy;
    /* Each slot has a mark and up to four spares, unless it is the only one. */
    int marks_max = policy->concurrency == 1 ? 1 : 5 * policy->concurrency;
    /* A job also keeps the messages that were throttled, until it may try them again. */
    for (int number = 0; process->dispatcher.sequencer == NULL && number < world->traffic.published; number++)
        marks_max += world->judge.fates[number].throttled_by == process->token;
    if (process->marks_held > marks_max)
        world_fail(world, "Bounded", "the drain of %s holds %d messages", process->name, process->marks_held);
    if (process->dispatcher.sequencer == NULL)
        return;
    /* A message costs at least twice its struct, with its place in a lane. A lent one outlasts its ack. */
    int64_t room = scenario->traits.kind == STREAM_QUEUE
                       ? (int64_t)scenario->traits.prefetch * scenario->streams
                       : policy->buffer_bytes / 2 / (2 * (int64_t)sizeof(struct message)) + 1;
    int64_t held = (int64_t)sequencer_unsettled_count(process->dispatcher.sequencer);
    if (held > room + policy->concurrency)
        world_fail(world, "Bounded", "%s holds %" PRId64 " messages", process->name, held);
}

void judge_allow_replay(struct world *world, int stream)
{
    for (int number = 0; number < world->traffic.published; number++)
        world->judge.fates[number].replayable |= world->traffic.records[number].stream == stream;
}

int judge_first_open(const struct world *world)
{
    for (int number = 0; number < world->scenario.messages; number++) {
        if (!fate_has_ended(&world->judge.fates[number]))
            return number;
    }
    return -1;
}
