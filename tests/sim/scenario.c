#include "scenario.h"

#include "base/numbers.h"

#include <string.h>

static void draw_policy(struct policy *policy, struct random *random)
{
    policy->concurrency = RANDOM_ONE_OF(random, 1, 2, 3, 4, 8, 16);
    policy->buffer_bytes = RANDOM_ONE_OF(random, 1024, 4096, 8192, 16384, 1 << 20);
    policy->lease_ms = RANDOM_ONE_OF(random, 1000, 2000, 2000, 5000);
    policy->send_timeout_ms = RANDOM_ONE_OF(random, 300, 1000, 2000, 3000);
    policy->probe_every_ms = RANDOM_ONE_OF(random, 500, 1000, 5000);
    policy->sends_per_second = RANDOM_ONE_OF(random, 0, 0, 0, 0, 0, 0, 3, 20, 200) / 2.0;
    policy->scheduled_drain = random_percent(random, 15);
    policy->retry.attempts = RANDOM_ONE_OF(random, 1, 2, 3, 5);
    policy->retry.immediate = RANDOM_ONE_OF(random, 0, 0, 1, 2);
    policy->retry.backoff_ms = RANDOM_ONE_OF(random, 20, 200, 1000);
    policy->retry.doubt_wait_ms =
        policy->send_timeout_ms * RANDOM_ONE_OF(random, 0, 1, 1, DOUBT_WAIT_TIMEOUTS);
    policy->retry.max_backoff_ms = 2000;
    policy->retry.multiplier = 2;
    policy->retry.skips_exhausted = random_percent(random, 15);
    if (random_percent(random, 20)) {
        policy->limits.parked_messages = RANDOM_ONE_OF(random, 0, 1, 4, 12);
        policy->limits.parked_bytes = RANDOM_ONE_OF(random, 0, 0, 2000);
        policy->limits.message_bytes = RANDOM_ONE_OF(random, 0, BODY_BYTES_MAX / 2);
    }
}

static void draw_traffic(struct scenario *scenario, struct random *random)
{
    scenario->traits.kind = random_percent(random, 50) ? STREAM_LOG : STREAM_QUEUE;
    if (scenario->traits.kind == STREAM_QUEUE) {
        scenario->traits.prefetch = RANDOM_ONE_OF(random, 1, 2, 4, 8, 32);
        scenario->traits.ack_within_ms = RANDOM_ONE_OF(random, 600, 2000, 60000);
    }
    scenario->has_ids = scenario->traits.kind == STREAM_LOG || random_percent(random, 90);
    scenario->runners = RANDOM_ONE_OF(random, 1, 2, 2, 2, RUNNERS_MAX);
    scenario->groups = RANDOM_ONE_OF(random, 1, 2, 3, 5, GROUPS_MAX, GROUPS_MAX);
    scenario->streams = scenario->groups == 1 ? 1 : random_between(random, 1, STREAMS_MAX);
    scenario->policy.one_group = scenario->groups == 1 && random_percent(random, 50);
    scenario->messages = random_between(random, 4 + 2 * scenario->groups, MESSAGES_MAX - NUDGES_MAX);
    if (scenario->policy.sends_per_second > 0 && scenario->policy.sends_per_second < 2)
        scenario->messages = 10;
    scenario->burst = RANDOM_ONE_OF(random, 1, 6, 30);
    scenario->hot_percent = RANDOM_ONE_OF(random, 0, 0, 40, 80);
    scenario->unwanted_percent = RANDOM_ONE_OF(random, 0, 0, 0, 30);
    scenario->slow_groups = RANDOM_ONE_OF(random, 0, 1, 1, 3);
}

/* Each seed leaves most kinds of fault out, so that the rest meet each other often. */
static void draw_weather(struct scenario *scenario, struct random *random)
{
    scenario->storm_ms = RANDOM_ONE_OF(random, 1500, 3000, 3000, 6000, 6000, 14000);
    scenario->fault_count = random_between(random, 0, FAULTS_MAX);
    scenario->gap_percent = RANDOM_ONE_OF(random, 0, 30);
    scenario->poison_percent = RANDOM_ONE_OF(random, 0, 3, 10);
    scenario->failure_percent = RANDOM_ONE_OF(random, 0, 0, 5, 30);
    scenario->lost_call_percent = RANDOM_ONE_OF(random, 0, 0, 3, 20);
    scenario->database_latency_ms = RANDOM_ONE_OF(random, 2, 10, 60);
    scenario->session_ms = RANDOM_ONE_OF(random, 200, 1000, 3000);

    int *weights = scenario->fault_weights;
    for (int fault = 0; fault < FAULT_COUNT; fault++)
        weights[fault] = RANDOM_ONE_OF(random, 0, 0, 1, 4);
    /* The breaker needs an outage that many groups run into. */
    if (scenario->groups == GROUPS_MAX && scenario->hot_percent == 0 && random_percent(random, 50))
        weights[FAULT_TARGET_OUTAGE] = 20;
    /* These excuse a rewind, so most seeds do without. */
    if (random_percent(random, 70))
        weights[FAULT_FAILOVER] = 0;
    if (random_percent(random, 70))
        weights[FAULT_OFFSET_RESET] = weights[FAULT_ROUTE_RESET] = 0;
    if (scenario->traits.kind == STREAM_QUEUE)
        weights[FAULT_COMPACT] = weights[FAULT_OFFSET_RESET] = weights[FAULT_RECREATE] = 0;
    /* A re-created topic is known by the record at the checkpoint's anchor. Gaps and resets can leave none.
     */
    if (weights[FAULT_RECREATE] > 0 && random_percent(random, 50))
        scenario->gap_percent = weights[FAULT_FAILOVER] = weights[FAULT_COMPACT] =
            weights[FAULT_OFFSET_RESET] = weights[FAULT_ROUTE_RESET] = 0;
    else
        weights[FAULT_RECREATE] = 0;
}

static void draw_arrangement(struct scenario *scenario, struct random *random)
{
    scenario->arrangement = (enum arrangement)random_between(random, ARRANGE_SEQUENCE, ARRANGE_DEDUPE);
    scenario->wait_ms = RANDOM_ONE_OF(random, 100, 700, 3000);
    scenario->policy.table_only = true;
    scenario->messages = (scenario->messages + 1) / 2; /* the rest is for copies */
    /* What waits would fill a small table for good, and a message that never comes would leave a gap. */
    scenario->policy.limits.parked_messages = scenario->policy.limits.parked_bytes = 0;
    scenario->unwanted_percent = 0;
    int *weights = scenario->fault_weights;
    weights[FAULT_COMPACT] = weights[FAULT_OFFSET_RESET] = weights[FAULT_RECREATE] =
        weights[FAULT_ROUTE_RESET] = 0;
}

/* With nothing else going wrong, the judge can hold the healthy groups to a deadline. */
static void draw_failing_groups_alone(struct scenario *scenario, struct random *random)
{
    struct policy *policy = &scenario->policy;
    scenario->is_quiet = true;
    scenario->groups = scenario->keyed_groups = GROUPS_MAX;
    scenario->failing_groups = random_between(random, 8, GROUPS_MAX - 1);
    scenario->messages = random_between(random, 2 * GROUPS_MAX, MESSAGES_MAX - NUDGES_MAX);
    scenario->storm_ms = scenario->publish_ms = 14000;
    scenario->database_latency_ms = RANDOM_ONE_OF(random, 2, 10);
    scenario->runners = 1;
    scenario->fault_count = scenario->poison_percent = scenario->failure_percent = 0;
    scenario->lost_call_percent = scenario->slow_groups = 0;
    memset(scenario->fault_weights, 0, sizeof scenario->fault_weights);
    policy->one_group = false;
    policy->sends_per_second = 0;
    policy->limits = (struct limits){0};
}

/* Messages go back to the queue more often than its delivery limit allows, unless Siding parks them. */
static void draw_unrest(struct scenario *scenario, struct random *random)
{
    scenario->unrest.count = random_between(random, 25, 40);
    scenario->unrest.within_ms = RANDOM_ONE_OF(random, 0, 20, 100);
    scenario->unrest.is_fatal = random_percent(random, 25);
    scenario->unrest.fault = RANDOM_ONE_OF(random, FAULT_STOP, FAULT_CRASH, FAULT_REASSIGN, FAULT_COUNT);
    scenario->publish_ms = RANDOM_ONE_OF(random, 100, 10000);
    scenario->storm_ms = 60000;
    scenario->policy.lease_ms = 1000;
    scenario->policy.send_timeout_ms = 300;
    scenario->policy.retry.doubt_wait_ms = min_i64(scenario->policy.retry.doubt_wait_ms, 900);
    scenario->session_ms = 200;
    /* A reader then has time to park all that it gets, but not to deliver it. */
    if (random_percent(random, 40)) {
        scenario->policy.buffer_bytes = 1 << 20;
        scenario->database_latency_ms = 2;
        scenario->slow_groups = scenario->groups;
    }
    /* Messages without ids are parked many times over, which a rate limit would take too long to send. */
    scenario->policy.sends_per_second = 0;
    /* A person who resumes the halted route again and again uses up the returns that are left. */
    scenario->fault_weights[FAULT_PAUSE] = scenario->fault_weights[FAULT_FAILOVER] = 0;
}

static void draw_spread(struct scenario *scenario, struct random *random)
{
    scenario->streams = STREAMS_MAX;
    scenario->spread_groups = random_between(random, 1, min_i64(scenario->groups, 3));
    scenario->spread_percent = RANDOM_ONE_OF(random, 10, 50);
    /* The judge could no longer tell which messages a process has in hand. */
    int *weights = scenario->fault_weights;
    weights[FAULT_OFFSET_RESET] = weights[FAULT_ROUTE_RESET] = weights[FAULT_RECREATE] =
        weights[FAULT_FAILOVER] = 0;
}

static void draw_keyless(struct scenario *scenario, struct random *random)
{
    scenario->keyless_percent = RANDOM_ONE_OF(random, 5, 15, 40);
    scenario->keyed_groups = (int)min_i64(scenario->groups, NO_KEY_GROUP);
    scenario->groups = GROUPS_MAX;
    scenario->has_ids = true;
    scenario->policy.one_group = false;
}

static void draw_disorder(struct scenario *scenario, struct random *random)
{
    bool is_log = scenario->traits.kind == STREAM_LOG;
    if (random_percent(random, is_log ? 25 : 8))
        (is_log ? draw_spread : draw_unrest)(scenario, random);
    if (random_percent(random, 20))
        draw_keyless(scenario, random);
}

void scenario_draw(struct scenario *scenario, struct random *random)
{
    *scenario = (struct scenario){0};
    draw_policy(&scenario->policy, random);
    draw_traffic(scenario, random);
    draw_weather(scenario, random);
    scenario->keyed_groups = scenario->groups;
    scenario->publish_ms = scenario->storm_ms;
    if (random_percent(random, 20))
        draw_arrangement(scenario, random);
    else if (random_percent(random, 8))
        draw_failing_groups_alone(scenario, random);
    else
        draw_disorder(scenario, random);
    if (!scenario->is_quiet && random_percent(random, 10))
        scenario->failing_groups = random_between(random, 0, scenario->groups - 1);
}
